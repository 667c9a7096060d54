"""Connects sandboxed plugins to Hermes. Standard library only; nothing starts until a plugin is needed."""
