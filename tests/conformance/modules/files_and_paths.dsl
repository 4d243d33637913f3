# os, os.path and files: modes, newlines, encodings, positions and errors.
# tolerance: 0
import os
import os.path
import sys
from os.path import join

from outcomes import explain, show

for name in (
    "",
    "/",
    "//",
    "a",
    "a/",
    "/a/b.tar.gz",
    "a//b/../.c",
    "../x/./y/",
    "/../a",
    "..",
    ".hidden",
    "a.b/c",
    "///a.",
    "...x",
):
    print(
        repr(name),
        os.path.split(name),
        os.path.splitext(name),
        os.path.normpath(name),
        join(name, "z"),
        join("p", name),
        os.path.isabs(name),
    )
os.makedirs("top/inner/deep/")
os.makedirs("top/inner", exist_ok=True)
with open("top/file.txt", "w") as file:
    print(
        file.write("héllo\nsecond\r\nthird\rlast"), file.mode, file.name, file.closed, file.writable(), file.readable()
    )
explain(
    lambda: os.makedirs("top"),
    lambda: os.makedirs("top/file.txt/x"),
    lambda: os.makedirs("top/file.txt", exist_ok=True),
)
show("absent", lambda: os.makedirs(""), lambda: os.replace("no", "to"))
explain(
    lambda: os.remove("top"),
    lambda: os.remove("no"),
    lambda: os.listdir("no"),
    lambda: os.rmdir("top"),
    lambda: os.path.getsize("no"),
)
show(
    "kinds",
    *[
        lambda p=p: (os.path.exists(p), os.path.isdir(p), os.path.isfile(p))
        for p in ("top", "top/file.txt", "no", "", "a\0")
    ],
)
show(
    "paths",
    lambda: sorted(os.listdir("top")),
    lambda: os.path.getsize("top/file.txt"),
    lambda: os.path.relpath("top/a", "top/inner/deep"),
    lambda: join("a", 1),
)
print(
    os.path.abspath("top/..") == os.getcwd(),
    os.path.realpath("top/no/../x") == join(os.getcwd(), "top/x"),
    os.path.basename(__file__),
)

os.environ["WEFT_CASE"] = "é=1"
show(
    "environ",
    lambda: os.getenv("WEFT_CASE"),
    lambda: "WEFT_CASE" in os.environ,
    lambda: dict(os.environ)["WEFT_CASE"],
    lambda: os.environ.setdefault("WEFT_CASE", ""),
)
show(
    "environ",
    lambda: os.environ.pop("WEFT_CASE"),
    lambda: os.environ["WEFT_CASE"],
    lambda: os.environ.pop("WEFT_CASE", 1),
    lambda: os.environ.update(A=1),
    lambda: os.getenv(1),
)


def using(action, mode="r", **options):
    with open("top/file.txt", mode, **options) as file:
        return action(file)


for newline in (None, "", "\n", "\r\n", "\r", "x"):
    show(
        repr(newline),
        lambda: using(list, newline=newline),
        lambda: using(lambda f: (f.read(2), f.readline(3), f.readline(), f.read(), f.read()), newline=newline),
    )
for encoding in ("utf-8", "UTF8", "latin-1", "ascii", "utf-8-sig", "nothing"):
    show(
        encoding,
        *[lambda e=e: using(lambda f: f.readline(), encoding=encoding, errors=e) for e in (None, "ignore", "replace")],
    )
show(
    "binary",
    lambda: using(
        lambda f: (f.read(3), f.tell(), f.seek(-4, 2), f.read(), f.seek(1), f.seek(2, 1), f.readline()), "rb"
    ),
    lambda: using(lambda f: f.readlines(), "rb"),
)
show(
    "text",
    lambda: using(lambda f: (f.readline(), f.tell(), f.seek(0), f.read(1), next(f), f.encoding), encoding="utf-8"),
)
show(
    "wrong",
    lambda: using(lambda f: f.write(b""), "a"),
    lambda: using(lambda f: f.write(""), "ab"),
    lambda: using(list, "x"),
    lambda: using(list, "rw"),
    lambda: using(list, "rb", encoding="ascii"),
)
for action, mode in ((lambda f: f.write("x"), "r"), (lambda f: f.read(), "a")):
    try:
        using(action, mode)
    except OSError as error:
        print(error)
explain(lambda: using(lambda f: f).read(), lambda: open("top"), lambda: open("no/x", "w"), lambda: open(None))
show(
    "update",
    lambda: using(lambda f: (f.read(1), f.write(b"E"), f.seek(0), f.read(4), f.truncate(3), f.read()), "r+b"),
    lambda: using(lambda f: f.read(), "rb"),
)
show(
    "append",
    lambda: using(lambda f: (f.tell(), f.writelines([b"1", b"2"]), f.seek(0), f.read()), "a+b"),
    lambda: using(lambda f: (print(1, 2, sep="", file=f), f.seek(0), f.read()), "w+"),
)
open("dropped.txt", "w").write("closed when dropped")
os.replace("dropped.txt", "top/file.txt")
print(
    open("top/file.txt").read(),
    sys.stdin.read(),
    list(sys.stdin),
    sys.stdout.write("out "),
    sys.stdout.isatty(),
    sys.stdin.fileno(),
)
explain(input)
try:
    open("missing")
except OSError as error:
    print(error.errno, error.strerror, error.filename, error.args, repr(error))
