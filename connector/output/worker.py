"""The process in which slow validations run. It reads one JSON request a line, and writes one JSON reply a line."""

import faulthandler
import sys

import orjson

from connector.output import validation

if __name__ == "__main__":
    for line in sys.stdin.buffer:
        # This timer runs outside the interpreter, so it also ends a regular expression that never returns.
        faulthandler.dump_traceback_later(float(sys.argv[1]), exit=True)
        function, arguments = orjson.loads(line)
        reply = orjson.dumps(getattr(validation, function)(*arguments))
        faulthandler.cancel_dump_traceback_later()
        sys.stdout.buffer.write(reply + b"\n")
        sys.stdout.buffer.flush()
