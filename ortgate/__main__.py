from ortgate.cli import run

run()
