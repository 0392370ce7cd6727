"""`python -m benches.papers [NAME...]` repeats each paper's comparison, and prints Markdown."""

from importlib import import_module

import click

PAPERS = {
    "moving_window_pls": "Moving-window dynamic PLS",
    "kernel_ols": "Mixed-kernel OLS",
    "dynamic_gpr": "Dynamic Gaussian process regression",
    "kpca_bagging": "KPCA and bagged networks",
}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(PAPERS)))
def main(names):
    """Repeat the comparison of each paper named, or of all four."""
    for name in names or PAPERS:
        print(f"## {PAPERS[name]}\n", flush=True)
        import_module(f"benches.papers.{name}").main()
        print()


if __name__ == "__main__":
    main()
