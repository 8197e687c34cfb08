"""`upsilon keys`."""

import click

from upsilon.cli.connecting import connect, settings_options
from upsilon.cli.output import json_option, print_json, print_table
from upsilon.settings import Settings


@click.command()
@json_option
@settings_options("http")
def keys(settings: Settings, as_json: bool) -> None:
    """Check that the topic could be read again under the server's admin keys. Run it after setting or changing one.

    Fails, with what to add to UPSILON_FORMER_ADMIN_KEYS, if actions that were applied would be refused.
    """
    with connect(settings) as client:
        found = client.keys()
    if as_json:
        print_json(found)
    elif found.missing:
        rows = (
            [it.key_id or "(none)", it.actions, f"{'THAT_KEY' if it.key_id else ''}@{'/'.join(map(str, it.offsets))}"]
            for it in found.missing
        )
        print_table({"signed by": "", "actions": ",d", "entry": ""}, rows)
    elif found.key_id:
        click.echo(f"Actions are signed by key {found.key_id}, and all that were applied would be again.")
    else:
        click.echo("No admin key is set: whoever can write to the topic can operate every ladder.")
    if found.missing:
        raise click.ClickException("add each entry to the end of UPSILON_FORMER_ADMIN_KEYS, on workers and servers")
