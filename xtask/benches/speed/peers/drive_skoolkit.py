"""load ARGUMENTS: what tap2sna.py does with them.
peek SNAPSHOT ADDRESS: prints the program counter, and the two bytes at that address."""

import sys

command, *arguments = sys.argv[1:]
if command == "load":
    from skoolkit import tap2sna

    tap2sna.main(arguments)
else:
    from skoolkit.snapshot import Snapshot

    snapshot = Snapshot.get(arguments[0])
    print(snapshot.pc, list(snapshot.ram()[int(arguments[1]) - 0x4000 :][:2]))
