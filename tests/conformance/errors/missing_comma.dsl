# A comma that is missing at the end of a line is reported on that line.
# error: 5 SyntaxError
sizes = {
    "width": 64,
    "depth": 2
    "heads": 4,
}
