"""Forms made from the spec, which alone defines and validates the settings."""
