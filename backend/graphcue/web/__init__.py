"""The HTTP side. It only reads the store and leaves work there, so every call is answered at once."""
