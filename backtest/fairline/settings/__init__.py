"""How settings are read and validated, whatever they configure."""
