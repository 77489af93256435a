"""The `hereabouts` command."""

import io
import os
import re
import sys
from importlib.metadata import version

from server.common.errors import Refusal
from server.common.printable import printable

USAGE = """\
Hereabouts: search what is around you.

  hereabouts serve [--host H] [--port P] [--lan]        start the server; --lan is for phones on this network
  hereabouts worker                                     do the work beside the server, in one more process
  hereabouts load FILE|URL|geofabrik:REGION             load or update a region, a table or a map file
  hereabouts search TEXT [--near LAT,LON] [--json]      search from the shell
  hereabouts source add URL | list | run | ...          manage what is loaded, and keep it fresh
  hereabouts site sign-in NAME --user USER | sign-out   crawl a site's signed-in pages
  hereabouts wrapper teach SOURCE URL ... | list | ...  show by example how a site lists its places
  hereabouts submission list | accept | remove          review what users have submitted
  hereabouts user add NAME [--admin] | invite | ...     manage accounts
  hereabouts sensor add NAME --source SOURCE | ...      manage the tokens that report live status
  hereabouts community [join URL | block | ...]         see other nodes and what they are offered
  hereabouts backup FILE                                write all data to one file, while serving
  hereabouts restore FILE [--force]                     fill the data folder or the cluster from a backup
  hereabouts move [--force]                             copy the data folder's installation into a cluster
  hereabouts health [--worker]                          say which parts are up
  hereabouts doctor                                     check the public address, its certificate and push
  hereabouts reindex                                    rebuild the index and any missing map

`hereabouts COMMAND --help` says more. HEREABOUTS_DATA sets the data folder."""

_NEGATIVE_COORDINATES = re.compile(r"-[\d.]+,[-+\d., ]*")


def main() -> None:
    arguments = sys.argv[1:]
    if arguments in ([], ["help"], ["--help"], ["-h"]):
        print(USAGE)
        return
    if arguments == ["--version"]:
        print(version("hereabouts"))
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # names come in every script, and terminals do not
    os.environ["DJANGO_SETTINGS_MODULE"] = "server.config.settings"
    # argparse would take a position south of the equator for an option, unless it has a space in it.
    arguments = [f" {argument}" if _NEGATIVE_COORDINATES.fullmatch(argument) else argument for argument in arguments]
    try:
        from server.config.dispatch import run

        run(arguments)
    except Refusal as refusal:
        from server.config import logs

        sys.exit(logs.line(printable(str(refusal)), "ERROR"))
    except KeyboardInterrupt:
        sys.exit("Stopped.")
