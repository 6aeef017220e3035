"""The code of `bench/yardstick`. The folders beside this one hold the programs that it measures."""
