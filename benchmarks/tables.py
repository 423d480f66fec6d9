"""Figures as Markdown tables."""

from collections.abc import Mapping

Table = Mapping[str, Mapping[str, float]]  # by row, and then by column


def show(title: str, table: Table, form: str = ".3g") -> None:
    columns = list({column: None for row in table.values() for column in row})
    print(f"\n| {title} | {' | '.join(columns)} |\n|{'---|' * (1 + len(columns))}")
    for name, row in table.items():
        print(f"| {name} | {' | '.join(format(row[it], form) if it in row else '' for it in columns)} |", flush=True)
