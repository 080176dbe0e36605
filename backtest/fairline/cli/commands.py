"""The `fairline` command. Each one imports what it needs, so `--help` and mistakes are quick."""

import io
import logging
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import fairline
from fairline.cli.process import import_quickly, loaded, set_up_process
from fairline.errors import FairlineError

USERS_MISTAKE = 2

app = typer.Typer(
    help="Honest, fast walk-forward backtests for sports betting models.",
    epilog="To start: fairline init work, then fairline run work/config/quickstart.yaml",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Config = Annotated[Path, typer.Argument(metavar="CONFIG", help="A YAML file.")]
Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The folder to write. By default, a new one under results/."),
]
Jobs = Annotated[int | None, typer.Option(min=1, help="Cores to use. By default, all.")]


def _example(arguments: str) -> dict[str, Any]:
    return {"epilog": f"Example: fairline {arguments}"}


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"fairline {version('fairline')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    pass


@contextmanager
def _progress() -> Iterator[Callable[[str, int, int], None]]:
    """A bar on standard error, shown only on a terminal."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    stage = TextColumn("{task.description}", markup=False)
    columns = stage, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda text, done, total: bar.update(
            task, description=text, completed=done, total=total
        )


def _experiment(config: Path) -> Any:
    import_quickly("engine.config")
    from fairline.engine.config import Experiment, read_config
    from fairline.settings.yaml_file import read_yaml

    if read_yaml(config.expanduser()).keys() & {"model", "strategies"} == {"model"}:
        raise FairlineError(
            f"{config}: a `model` on its own is for `fairline fit` or `fairline ratings`. "
            "To backtest it, write `strategies: {NAME: {model: ...}}`."
        )
    return read_config(config, Experiment)


@contextmanager
def _naming(config: Path) -> Iterator[None]:
    """Say which file a mistake that only the data reveals is in."""
    try:
        yield
    except FairlineError as error:
        raise FairlineError(error if str(config) in str(error) else f"{config}: {error}") from None


def _finish(make: Callable[[], Any], kind: str, out: Path | None) -> None:
    """Check the folder first, so that no long run is wasted; then show and save the result."""
    from fairline.report.overview import accounts
    from fairline.support.folders import RESULTS, check_output

    check_output(out, kind)
    result = make()
    folder = result.save(out)
    result.show()
    typer.echo(f"\nReport: {folder / 'report.html'}")
    if kind == "run" and any(own["verdict"] == "edge" for own in accounts(result.summary).values()):
        is_in_results = folder.resolve().is_relative_to(RESULTS.resolve())
        if lost := fairline.runs(RESULTS if is_in_results else folder.parent).lost_edges(folder):
            _print([lost])


def _print(lines: Iterable[str]) -> None:
    from fairline.support.text import printable

    typer.echo("\n".join(map(printable, lines)))


@app.command(**_example("run config/premier-league.yaml --out results/first"))
def run(
    config: Config,
    out: Out = None,
    holdout: Annotated[
        bool, typer.Option("--holdout", help="Score the sealed seasons, and no others.")
    ] = False,
    jobs: Jobs = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    note: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What you are trying, for `fairline runs`.")
    ] = None,
) -> None:
    """Backtest every strategy, print a summary and write a run folder."""
    from fairline.support.text import printable

    experiment = _experiment(config)
    if note is not None:
        experiment = experiment.model_copy(update={"note": printable(note)})

    def backtest() -> Any:
        with _naming(config), _progress() as progress:
            progress("Reading the data", 0, 1)
            with loaded(experiment) as matches:
                from fairline.engine.workers import Workers
                from fairline.experiment import run_on

                return run_on(experiment, matches, holdout, Workers(jobs, scheduler), progress)

    _finish(backtest, "run", out)


@app.command(**_example("check config/nfl.yaml, or fairline check my-odds.csv"))
def check(
    config: Annotated[
        Path, typer.Argument(metavar="CONFIG", help="A YAML file, or a data file to map.")
    ],
) -> None:
    """Validate a config and its data. Shows coverage and every problem found."""
    if config.suffix.lower() not in (".yaml", ".yml"):
        from fairline.data.proposing.proposal import propose_map

        typer.echo(propose_map(config), nl=False)
        return
    import_quickly("cli.check")
    from fairline.cli.check import check as check_config

    with _naming(config):
        check_config(config)


@app.command(**_example("audit config/premier-league.yaml"))
def audit(
    config: Config,
    samples: Annotated[int, typer.Option(min=1, help="Decision times to try.")] = 5,
    jobs: Jobs = None,
) -> None:
    """Look for leaks. With the future scrambled, no forecast or stake may move, or it exits 1."""
    import_quickly("auditing.audit")
    experiment = _experiment(config)
    with _naming(config), _progress() as progress:
        result = fairline.audit(experiment, samples=samples, jobs=jobs, progress=progress)
    result.show()
    raise typer.Exit(0 if result.passed else 1)


@app.command(**_example("compare results/first results/second"))
def compare(
    runs: Annotated[
        list[Path], typer.Argument(metavar="RUN...", help="Run folders, or a folder of them.")
    ],
    out: Out = None,
) -> None:
    """Compare saved runs on their common matches."""
    import_quickly("results.comparison", "report.comparison_page")
    _finish(lambda: fairline.compare(runs), "comparison", out)


@app.command(**_example("runs"))
def runs(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the runs are.")] = Path(
        "results"
    ),
) -> None:
    """List saved runs, with verdicts that allow for every strategy tried in any of them."""
    logbook = fairline.runs(folder)
    _print(
        logbook.lines() if logbook.entries or logbook.unread else [f"There is no run in {folder}."]
    )


@app.command(**_example('explain results/first --match "Wolves v Brentford"'))
def explain(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")],
    match: Annotated[str, typer.Option(metavar='"HOME v AWAY"', help="The two teams.")],
    date: Annotated[
        str | None, typer.Option(metavar="DATE", help="By default, their last match in the run.")
    ] = None,
    strategy: Annotated[str | None, typer.Option(metavar="NAME", help="By default, all.")] = None,
) -> None:
    """Follow one match from ratings and features to the price, the stake and the result."""
    import_quickly("results.run")
    fairline.Run.open(run).explain(match, date=date, strategy=strategy).show()


@app.command(**_example("report results/first"))
def report(run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")]) -> None:
    """Rebuild the report from a saved run."""
    import_quickly("results.run", "report.run_page")
    from fairline.results.run import rebuild_report

    typer.echo(f"Report: {rebuild_report(run)}")


@app.command(**_example("predict config/premier-league.yaml --bankroll 500 --open results"))
def predict(
    config: Config,
    fixtures: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Unplayed matches. By default, those fetched or in the data."
        ),
    ] = None,
    bankroll: Annotated[
        float | None,
        typer.Option(help="Your cash, with any --open stakes. By default, the config's."),
    ] = None,
    open_bets: Annotated[
        list[Path] | None,
        typer.Option("--open", metavar="DIR", help="Earlier predictions, whose open bets count."),
    ] = None,
    out: Out = None,
    jobs: Jobs = None,
) -> None:
    """Price and stake unplayed matches. It never places a bet."""
    import_quickly("forward.predictions")
    experiment = _experiment(config)

    def prediction() -> Any:
        with _naming(config):
            return fairline.predict(
                experiment, fixtures, bankroll=bankroll, open_bets=open_bets or None, jobs=jobs
            )

    _finish(prediction, "prediction", out)


@app.command(**_example("settle results/week-1 results/week-2"))
def settle(
    predictions: Annotated[
        list[Path],
        typer.Argument(metavar="PREDICTION...", help="Prediction folders, or a folder of them."),
    ],
    config: Annotated[
        Path | None, typer.Option(help="Read results from this config's data, not the saved one's.")
    ] = None,
    include_late: Annotated[
        bool, typer.Option("--include-late", help="Also count predictions made after kick-off.")
    ] = False,
    backtest: Annotated[
        Path | None,
        typer.Option(
            metavar="RUN", help="To compare with. By default, one beside the predictions."
        ),
    ] = None,
    out: Out = None,
) -> None:
    """Settle the slips of saved predictions against new results, as a forward test."""
    import_quickly("forward.settlement", "report.run_page")
    _finish(
        lambda: fairline.settle(
            predictions, config=config, include_late=include_late, backtest=backtest
        ),
        "run",
        out,
    )


@app.command(**_example("bets my-bets.csv --config config/premier-league.yaml"))
def bets(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="A table of real bets.")],
    config: Annotated[
        Path, typer.Option("--config", metavar="CONFIG", help="Its data has the results.")
    ],
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="Of the log's times, such as Europe/London.")
    ] = None,
    date_order: Annotated[
        Literal["day_first", "month_first"] | None, typer.Option(help="How to read 1/2/2024.")
    ] = None,
    odds_format: Annotated[
        Literal["auto", "decimal", "american", "fractional"], typer.Option(help="How to read odds.")
    ] = "auto",
    out: Out = None,
) -> None:
    """Judge your own bets, or a tipster's, against the results and the closing prices."""
    import_quickly("forward.bet_log", "report.run_page")
    _finish(
        lambda: fairline.bets(
            log, config, timezone=timezone, date_order=date_order, odds_format=odds_format
        ),
        "run",
        out,
    )


@app.command(**_example("fit config/studies/field-goals.yaml"))
def fit(config: Config, out: Out = None) -> None:
    """Run one in-sample regression study, with inference and plots."""
    import_quickly("studies.study", "report.studies.page")
    with _naming(config):
        _finish(lambda: fairline.fit(config), "study", out)


@app.command(**_example("tune config/nhl.yaml --out config/my-constants.yaml"))
def tune(
    config: Config,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A new YAML file to write.")],
    afresh: Annotated[
        bool, typer.Option("--afresh", help="Start from round numbers, not the sport's own.")
    ] = False,
    jobs: Jobs = None,
) -> None:
    """Fit state_space's constants on the matches before the config's test period."""
    import_quickly("tuning.tune")
    experiment = _experiment(config)
    with _naming(config), _progress() as progress:
        found = fairline.tune(experiment, out, afresh=afresh, jobs=jobs, progress=progress)
    _print(
        [f"Fitted on matches up to {found.fitted_until}. Name {out} as the model's `constants`."]
    )


@app.command(**_example("ratings config/nfl.yaml --as-of 2024-01-01"))
def ratings(
    config: Config,
    as_of: Annotated[
        str | None, typer.Option(metavar="DATE", help="By default, after the last result.")
    ] = None,
    strategy: Annotated[
        str | None, typer.Option(metavar="NAME", help="In an experiment, only this strategy.")
    ] = None,
    out: Out = None,
) -> None:
    """Rate and rank teams as of a date."""
    import_quickly("rankings.ratings", "report.ratings.page")
    with _naming(config):
        _finish(lambda: fairline.ratings(config, as_of=as_of, strategy=strategy), "ratings", out)


@app.command(**_example("fetch config/premier-league.yaml"))
def fetch(config: Config) -> None:
    """Download the public files that a config needs."""
    from fairline.data.sources.fetch import Fetched
    from fairline.data.sources.fetch import fetch as download
    from fairline.engine.config import DataOnly, read_config

    def tell(file: Fetched, done: int, total: int) -> None:
        typer.echo(f"[{done}/{total}] {file.status}: {file.path} {file.detail}".rstrip())

    source = read_config(config, DataOnly).data
    with _naming(config):
        typer.echo(source.terms)
        download(source, tell, with_fixtures=True)


@app.command(**_example("init work"))
def init(folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to put it.")]) -> None:
    """Make a workspace with example configs and strategies."""
    from fairline.support.workspace import make_workspace

    kept = make_workspace(folder)
    if kept:
        typer.echo(f"Left {len(kept)} files as they were, since they already exist.")
    typer.echo(f"Next: fairline run {folder / 'config' / 'quickstart.yaml'}")


@app.command("list", **_example("list dixon_coles"))
def list_(
    name: Annotated[str | None, typer.Argument(help="One of them, to see its parameters.")] = None,
) -> None:
    """List the models, staking rules, features and sources."""
    from fairline.cli.reference import listing
    from fairline.report.terminal import show

    show(listing(name))


@app.command(**_example("schema > fairline.schema.json"))
def schema() -> None:
    """Print the JSON Schema of configs, for completion in editors."""
    from fairline.cli.reference import schema_text

    typer.echo(schema_text())


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from fairline.support.text import printable

        print(printable(record.getMessage()), file=sys.stderr)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a pipe on Windows cannot hold every team's name
    log = logging.getLogger("fairline")
    log.handlers, log.level = [_Messages()], logging.INFO
    # Stop as Ctrl-C does, which ends the workers and removes a half-written folder.
    for stop in (getattr(signal, name, signal.SIGTERM) for name in ("SIGTERM", "SIGHUP")):
        if signal.getsignal(stop) != signal.SIG_IGN:  # as under nohup
            signal.signal(stop, signal.default_int_handler)
    set_up_process()
    try:
        app()
    except FairlineError as error:
        from fairline.report.formats import plain

        for line in f"Error: {error}".splitlines():
            print(plain(line), file=sys.stderr)
        sys.exit(USERS_MISTAKE)
