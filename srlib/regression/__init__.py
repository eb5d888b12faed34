"""Our method: a cascade of hashed linear maps."""
