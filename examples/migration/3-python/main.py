import sys
from pathlib import Path

import report
import sheet
from ledger import Ledger

if len(sys.argv) != 2 or not Path(sys.argv[1]).is_file():
    print("usage: split EXPENSES.csv", file=sys.stderr)
    sys.exit(2)
try:
    print(report.render(Ledger(sheet.read(sys.argv[1]))), end="")
except sheet.BadSheet as error:
    sys.exit(str(error))
