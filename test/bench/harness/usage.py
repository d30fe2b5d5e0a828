"""Run a command, and write its time and peak memory to a file, since Node cannot see a child's: usage.py FILE COMMAND..."""
import json
import resource
import subprocess
import sys
import time

began = time.monotonic()
code = subprocess.call(sys.argv[2:])
seconds, usage = time.monotonic() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
with open(sys.argv[1], "w") as file:
    json.dump({"seconds": seconds, "cpuSeconds": usage.ru_utime + usage.ru_stime, "peakMib": usage.ru_maxrss / 1024}, file)
sys.exit(code)
