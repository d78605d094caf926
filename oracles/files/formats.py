"""Which format a file is in, by what its first text says and then by its suffix."""

import re

from oracles.errors import InputError
from oracles.files.opening import WORKBOOKS, Opened
from oracles.files.read_options import ReadOptions
from oracles.protocol import as_number

_ROWS = ("columns", "header_row", "skip_rows", "two_sided")
READERS = {
    "edges": ("edge_list.read_edge_list", *_ROWS, "delimiter"),
    "excel": ("edge_list.read_workbook", *_ROWS, "table"),
    "parquet": ("frames.read_parquet", "columns"),
    "adjlist": ("adjacency.read_adjacency_list", "delimiter"),
    "metis": ("adjacency.read_metis",),
    "mtx": ("adjacency.read_matrix_market",),
    "graphml": ("xml_graphs.read_xml",),
    "gexf": ("xml_graphs.read_xml",),
    "gml": ("node_link.read_gml",),
    "pajek": ("node_link.read_pajek",),
    "json": ("node_link.read_json",),
    "neo4j": ("node_link.read_neo4j",),
}
"""Each format's reader, and the settings that it takes besides those that all do."""

_SIGNS = {
    "parquet": r"\APAR1\x15",
    "mtx": r"\A\s*%+MatrixMarket",
    "graphml": r"\A\s*(?=<)(?s:.*)<(\w+:)?graphml\b",
    "gexf": r"\A\s*(?=<)(?s:.*)<(\w+:)?gexf\b",
    "gml": r"\A(\s*(#|Creator|Version).*\n)*+\s*graph\s*\[",
    "pajek": r"^[ \t]*\*(vertices|edges|arcs)(\s|$)",
    "neo4j": r'\A"?_id"?,"?_labels\b',
    "json": r'\A(?!\{.*\}\n\{)\s*(\{\s*["}]|\[\s*[\[{])',
    "adjlist": r"\A#.*\n# GMT .*\n# .*\n(?!.* \d+\n.* \{)",
}
_SUFFIXES = (".graphml", ".gexf", ".gml", ".json", ".metis", ".adjlist", ".parquet")
_UNREAD = {
    "a Git LFS pointer, which git lfs pull replaces": ("", r"\Aversion https://git-lfs"),
    "an archive to unpack": ("tar tgz 7z rar", r"\A(?s:.{0,257})\0ustar"),
    "a web page": ("html htm", r"\A\s*<(!doctype )?html"),
    "Graphviz DOT": ("dot gv", r"^[ \t]*(strict\s+)?(di)?graph\b[^\n,]*\n?\{"),
    "UCINET DL": ("dl ##h ##d", r"\A\s*dl[\s,]+(n[rcm]?|format)\b"),
    "LGL": ("lgl", r"\A((# \S+\n\s*)++(([^\s,;#]+|[^\s#]+ [-+.e\d]+)\n\s*)++(?=#|\Z)){2}"),
    "TGF": ("tgf", r"\A(\w+\b.*\n)++#\n\w+ \w"),
    "networkx's multiline adjacency list": ("", r"\A(#.*\n)*+(.* 0\n)*+.* \d+\n.* \{.*\}$"),
    "DIMACS": ("dimacs col clq gr max", r"\A(c\b.*\n)*+p \w+ \d+ \d+"),
    "GDF": ("gdf", r"\Anodedef>"),
    "NetDraw VNA": ("vna", r"\A\*(node|tie) "),
    "LEDA": ("gw leda lgr", r"^LEDA\.GRAPH"),
    "Tulip TLP": ("tlp", r"\A\(tlp"),
    "GraphStream DGS": ("dgs", r"\ADGS00\d"),
    "graph6 or sparse6": ("g6 s6 d6 graph6 sparse6", r"\A>>\w+6<<"),
    "Cytoscape XGMML": ("xgmml", r"\A\s*<(?s:.*)/XGMML"),
    "Cytoscape SIF": ("sif", ""),
    "a Cytoscape or Gephi project": ("cys gephi", ""),
    "JSON Lines": ("jsonl ndjson", r"\A\{.*\}\n\{"),
    "a Cypher script": ("cypher cql", ""),
    "RDF": ("rdf nt ttl owl", r"\A(@prefix|<\S+> <\S+> .* \.$)"),
    "GXL": ("gxl", r"\A\s*<(?s:.*)<gxl"),
    "a saved Python or R object": ("pkl pickle gpickle npy npz gt rds rda rdata", ""),
    "a MATLAB file": ("", r"\AMATLAB \d"),
    "XML that is neither GraphML nor GEXF": ("", r"\A\s*<\?xml"),
    "a zip archive that is cut off, or lacks the suffix .zip": ("", r"\APK\x03\x04"),
}
"""The suffixes and the sign of each format that is refused by its name."""


def format_of(file: Opened, options: ReadOptions) -> str:
    if file.suffix in WORKBOOKS:
        return "excel"
    head = file.head()
    for name, sign in _SIGNS.items():
        if re.search(sign, head, re.IGNORECASE | re.MULTILINE):
            return name
    if options.columns is not None or options.skip_rows is not None:
        return "edges"
    for name, (suffixes, sign) in _UNREAD.items():
        if file.suffix[1:] in suffixes.split() or (sign and re.search(f"(?im){sign}", head)):
            raise InputError(
                f"this is {name}, a format that is not read; save the graph as GraphML or as a "
                'CSV of links, or give `file_format="edges"` if it is an edge list after all'
            )
    if file.suffix in (".graph", ".mgraph", ".chaco") and _could_be_metis(head):
        return "metis"
    return file.suffix[1:] if file.suffix in _SUFFIXES else "edges"


def _could_be_metis(head: str) -> bool:
    """Edge lists are called .graph too. Their rows are alike, and the first is no count of them."""
    rows = [cells for line in head.split("\n")[:-1] if (cells := line.partition("%")[0].split())]
    if not rows or None in (firsts := [as_number(row[0]) for row in rows]):
        return False
    return len(set(map(len, rows))) > 1 or firsts[0] == max(len(rows) - 1, *filter(None, firsts), 1)
