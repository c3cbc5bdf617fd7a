"""int8 matrix products, linear layers and attention, for x86 and ARM."""
