"""One suite for all three stages: it runs each as its user would."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import php

HERE = Path(__file__).parent


class Behaviour:
    def split(self, sheet):
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            file.write(sheet)
            file.flush()
            return self.start(file.name)

    def start(self, *arguments):
        ended = subprocess.run([*self.command, *arguments], capture_output=True, encoding="utf-8", check=False)
        return ended.returncode, (ended.stdout + ended.stderr).splitlines()

    def test_settles_a_trip(self):
        sheet = 'Ada,3000,Ada,Zoë,"Hopper, Grace"\n\nZoë,12.50,Ada,Zoë\n'
        balances = ["Ada: 1,993.75", "Hopper, Grace: -1,000.00", "Zoë: -993.75"]
        payments = ["Hopper, Grace pays Ada 1,000.00", "Zoë pays Ada 993.75"]
        self.assertEqual(self.split(sheet), (0, balances + payments))

    def test_loses_no_cent(self):
        balances = ["a: -0.34", "b: -0.33", "c: 0.67"]
        self.assertEqual(self.split("c,1,a,b,c\n"), (0, [*balances, "a pays c 0.34", "b pays c 0.33"]))

    def test_has_nothing_to_settle(self):
        self.assertEqual(self.split(""), (0, ["Nothing to settle."]))
        self.assertEqual(self.split("a,5,b\nb,5,a\n"), (0, ["a: 0.00", "b: 0.00", "Nothing to settle."]))

    def test_names_a_bad_row(self):
        self.assertEqual(self.split("a,5,b\na,lots,b\n"), (1, ["row 2: 'lots' is not an amount"]))
        self.assertEqual(self.split("a,5\n"), (1, ["row 1: expected a payer, an amount and sharers"]))

    def test_needs_a_file(self):
        self.assertEqual(self.start(), (2, ["usage: split EXPENSES.csv"]))


class AllPhp(Behaviour, unittest.TestCase):
    command = (php.PHP_BINARY, HERE / "1-php/main.php")


class HalfMoved(Behaviour, unittest.TestCase):
    command = (php.PHP_BINARY, HERE / "2-mixed/main.php")


class AllPython(Behaviour, unittest.TestCase):
    command = (sys.executable, HERE / "3-python/main.py")


if __name__ == "__main__":
    unittest.main()
