"""An oscillator's natural frequency and damping from its vibration alone."""

import lazy_loader

# The public names are listed in `__init__.pyi`. Each is imported when first used, so a job loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
