"""One module for each group of lines. `./dev bench NAME` runs those whose name holds NAME."""
