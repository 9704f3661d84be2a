"""Watches the stomata of a living leaf and advises a greenhouse controller. The Python API is `agent.tables`."""
