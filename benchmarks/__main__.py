"""Every speed benchmark in turn, each in a fresh process. `python -m benchmarks.validity` is the other half."""

import subprocess
import sys

failed = []
for command in ("speed --rows 3000 --seed 11", "speed", "operations", "scale", "pages"):
    print(f"\n## {command}\n", flush=True)
    name, *options = command.split()
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *options], check=False).returncode:
        failed.append(command)
sys.exit(f"Goals were missed in: {', '.join(failed)}." if failed else 0)
