"""Python's feature flags. Weft behaves as if all of them were set."""

annotations = absolute_import = division = generator_stop = generators = nested_scopes = True
print_function = unicode_literals = with_statement = True
