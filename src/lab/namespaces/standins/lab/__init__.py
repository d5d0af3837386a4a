"""The lab as seen from outside: its commands, its keeper and its cloud."""
