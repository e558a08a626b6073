"""What the Paper and Methods pages share: a long computation, drawn once with HoloViews."""
