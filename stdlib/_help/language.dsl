"""What `help` says of the builtins. A row is the names, a colon, and their summary."""

BUILTINS = """
abs: The absolute value.
all: Whether every item is true.
any: Whether some item is true.
ascii: As `repr`, with escapes for all that is not ASCII.
bin: An int as text in base 2.
bool: The truth of a value.
bytearray compile complex eval exec memoryview: Weft lacks this.
bytes: An immutable row of bytes.
callable: Whether the object can be called.
chr: The character with this code point.
classmethod: Makes a method take the class in place of the instance.
delattr: Deletes the attribute of this name.
dict: A table from keys to values, in the order of insertion.
dir: The names of an object's attributes, sorted.
divmod: The pair `(a // b, a % b)`.
enumerate: Pairs each item with its position.
exit quit: Ends the program, or the prompt, with this status.
filter: The items for which the function is true.
float: A 64-bit floating-point number.
format: A value as text, under a format specification.
frozenset: An immutable set.
getattr: The attribute of this name, or the default where there is none.
globals: The dict of the module's variables.
hasattr: Whether the object has an attribute of this name.
hash: The int by which dicts and sets find a value.
help: Shows the signature, documentation and members of a function, a class or a module.
hex: An int as text in base 16.
id: An int that no other living object has.
input: Shows the prompt, and reads a line from standard input.
int: A 64-bit integer. Overflow raises OverflowError.
isinstance: Whether the object is of this class, or of one of a tuple of classes.
issubclass: Whether the class derives from this class, or from one of a tuple of classes.
iter: An iterator over the items.
len: The number of items.
list: A row of items that can change.
locals: The dict of the variables, at the top level of a module only.
map: Applies the function to each item.
max: The largest item or argument.
min: The smallest item or argument.
next: An iterator's next item, or the default at its end.
object: The base of all classes.
oct: An int as text in base 8.
open: Opens a text or binary file.
ord: The code point of a character.
pow: A power, which may be taken modulo a number.
print: Writes the values, with `sep` between them and `end` after them.
property: An attribute whose value a method computes.
range: The ints from a start up to a stop, in steps.
repr: A value as text for a programmer.
reversed: The items from last to first.
round: The nearest number with this many decimals. A tie goes to the even one.
set: Distinct items, in the order of insertion.
setattr: Sets the attribute of this name.
slice: What `start:stop:step` stands for in a subscript.
sorted: A new list of the items in order. Equal ones keep theirs.
staticmethod: Makes a method take no instance.
str: Unicode text.
sum: The sum of the items and of `start`.
super: Reaches the base class's attributes.
tuple: An immutable row of items.
type: The class of a value.
vars: The dict of an object's attributes.
zip: Tuples of the iterables' items, taken in step.
"""
