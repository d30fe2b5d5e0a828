"""Run a command, and print its output with its CPU time and peak memory, which Node cannot see of a child."""
import json
import resource
import subprocess
import sys

output = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, check=True).stdout
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
rss_unit = 1 if sys.platform == "darwin" else 1024
print(json.dumps({"cpuSeconds": usage.ru_utime + usage.ru_stime, "peakMib": usage.ru_maxrss * rss_unit / 2**20,
                  "answer": json.loads(output)}))
