"""INT8 for our own networks and for growers' exports. It needs no PyTorch."""
