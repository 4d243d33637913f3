"""The statements that a program is made of. Each function adds one, or raises `Unfit`."""
