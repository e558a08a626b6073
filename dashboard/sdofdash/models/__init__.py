"""The estimators that fit a model, as the Methods and Your data pages show them."""
