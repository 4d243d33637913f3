# argparse beyond the basics: every action, abbreviations, clusters, groups, commands, and the exact help.
# tolerance: 0
import argparse
import os

os.environ["COLUMNS"] = "80"


class Parser(argparse.ArgumentParser):
    def error(self, message):
        raise ValueError(message)


def attempt(parser, *lines):
    for line in lines:
        try:
            print(repr(line), parser.parse_known_args(line.split()))
        except ValueError as error:
            print(repr(line), "error:", error)
        except SystemExit as stop:
            print(repr(line), "exit", stop.code)


def positive(text):
    if int(text) <= 0:
        raise argparse.ArgumentTypeError(f"{text} is not positive")
    return int(text)


class Upper(argparse.Action):
    def __call__(self, parser, namespace, values, option_string=None):
        setattr(namespace, self.dest, (values.upper(), option_string))


parser = Parser(prog="tool", description="Does a thing. " * 9, epilog="See the manual of %(prog)s.")
parser.add_argument("source", help="where to read")
parser.add_argument("targets", nargs="*", default=["a"], metavar="TARGET")
parser.add_argument("-v", "--verbose", action="count", default=0, help="say more " * 12)
parser.add_argument("-q", action="store_const", const="quiet", dest="mode")
parser.add_argument("-n", "--number", type=positive, default="3", help="how many (default: %(default)s, 100%%)")
parser.add_argument("--name", action=Upper)
parser.add_argument("--tag", action="append", default=["base"])
parser.add_argument("--more", action="extend", nargs="+", type=float)
parser.add_argument("--on", action="append_const", const=1)
parser.add_argument("--cache", action=argparse.BooleanOptionalAction, default=True, help="keep results")
parser.add_argument("--size", nargs=2, type=int, metavar=("W", "H"), help="of type %(type)s")
parser.add_argument("--secret", default=argparse.SUPPRESS, help=argparse.SUPPRESS)
parser.add_argument("--version", action="version", version="%(prog)s 2.0")
tuning = parser.add_argument_group("tuning", "For experts.")
speed = tuning.add_mutually_exclusive_group()
speed.add_argument("--fast", action="store_true")
speed.add_argument("--level", type=int, choices=[1, 2], help="one of %(choices)s")
parser.set_defaults(extra=7, mode="loud")
attempt(
    parser, "x", "x y z -vvq -n5", "-vn 4 x", "-vn=4 x", "x --verb --no-cache --sec=1", "x --n 1", "x -n 0", "x -n k"
)
attempt(
    parser, "x --tag p --tag q --more 1 2 --more -3 --on --on", "x --name ab --size 1 -2", "x --size 1", "x --more"
)
attempt(
    parser, "x --fast --level 1", "x --what -z 3", "x --fast=1", "", "-v", "-- -x -v", "x -1 -.5", "x - y", "--version"
)
attempt(
    parser, "x -v y z", "x y -v z", "x --name", "x --name -v", "x --name=", "x -n 1 -- --tag", "x --more 1 -- y", "-h"
)
print(parser.get_default("mode"), parser.get_default("extra"), parser.get_default("nothing"))

spread = Parser(prog="spread", add_help=False, allow_abbrev=False)
spread.add_argument("first", nargs="+", type=int)
spread.add_argument("middle", nargs="?", default="5", type=int)
spread.add_argument("last", nargs=2)
spread.add_argument("--flag", action="store_true")
attempt(spread, "1 a b", "1 2 3 a b", "1 a", "1 2 3 --fl", "--flag 1 a b")
print(spread.format_help())

common = Parser(add_help=False)
common.add_argument("--seed", type=int, default=0, help="the seed")
main = Parser(prog="main", parents=[common], formatter_class=argparse.ArgumentDefaultsHelpFormatter)
commands = main.add_subparsers(dest="command", required=True, help="what to do")
train = commands.add_parser("train", aliases=["t"], help="train a model")
train.add_argument("--steps", type=int, default=1)
train.set_defaults(run="training")
launch = commands.add_parser("launch", description="Runs\n  a program.", formatter_class=argparse.RawTextHelpFormatter)
launch.add_argument("program", help="one\ntwo")
launch.add_argument("rest", nargs=argparse.REMAINDER)
attempt(main, "train", "--seed 2 t --steps 4 --odd", "launch a.out -x --seed 1", "launch a.out", "", "-h", "launch -h")

either = Parser(prog="either")
group = either.add_mutually_exclusive_group(required=True)
group.add_argument("-a")
group.add_argument("-b", action="store_true")
attempt(either, "", "-a 1", "-b -a 1")
print(either.format_usage(), "a" in either.parse_args(["-b"]), either.parse_args(["-b"], argparse.Namespace(a=1, c=2)))

for names, options in [
    (["-a"], {}),
    (["p"], {"required": True}),
    (["-x", "y"], {}),
    (["-x"], {"action": "odd"}),
    (["-x"], {"action": "store_true", "type": int}),
    (["-x"], {"nargs": "!"}),
    (["-x"], {"kind": 1}),
]:
    try:
        either.add_argument(*names, **options)
    except Exception as error:
        print(names, type(error).__name__)
