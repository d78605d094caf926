"""GraphML and GEXF, in any namespace. Nested graphs and groups join the graph around them."""

import re
from contextlib import suppress
from typing import Any
from xml.etree.ElementTree import Element, ParseError, XMLParser, iterparse

from oracles.errors import InputError
from oracles.files.opening import Opened
from oracles.files.raw_graph import Links, NodeLinks
from oracles.files.read_options import ReadOptions


def read_xml(file: Opened, options: ReadOptions) -> Links:
    listing, directed, graphs = NodeLinks(), [False], 0
    keys: dict[str | None, Element] = {}
    parser = XMLParser(encoding=options.encoding)
    try:
        for event, element in iterparse(file.stream, ("start", "end"), parser):
            tag, get = element.tag.rpartition("}")[2], element.get
            if event == "start":
                if tag == "graph":
                    if (graphs := graphs + (len(directed) == 1)) > 1:
                        raise InputError("it holds several graphs; save each to a file of its own")
                    kind = get("edgedefault") or get("defaultedgetype")
                    directed.append(kind.lower() == "directed" if kind else directed[-1])
            elif tag == "edge":
                kind = get("directed") or get("type")
                arc = kind.lower() in ("true", "1", "directed") if kind else directed[-1]
                listing.link(get("source", "").strip(), get("target", "").strip(), arc)
                element.clear()
            elif tag == "node" and get("id"):
                listing.nodes[get("id").strip()] = _attributes(element, keys)
                element.clear()
            elif tag == "graph":
                directed.pop()
            elif tag in ("key", "attributes") and get("for", get("class")) in ("node", "all", None):
                keys |= {key.get("id"): key for key in ([element] if tag == "key" else element)}
            elif tag == "hyperedge":
                raise InputError("it has hyperedges, and a link must join two nodes")
    except (ParseError, ValueError, LookupError) as error:
        raise InputError(f"cannot be read as GraphML or GEXF: {error}") from error
    return listing.links()


def _attributes(node: Element, keys: dict[str | None, Element]) -> dict[str, Any]:
    """A value that is not of its declared type is missing. An undeclared one is text."""
    texts = {name: key.findtext("{*}default") for name, key in keys.items() if len(key)}
    texts |= {data.get("key"): data.text for data in node.findall("{*}data") if not len(data)}
    texts |= {v.get("for", v.get("id")): v.get("value") for v in node.findall("*/{*}attvalue")}
    row: dict[str, Any] = {name: node.get(name) for name in ("label", "pid", "start", "end")}
    row["label"] = row["label"] or node.findtext(".//{*}NodeLabel", "").strip() or None  # yEd's
    for name, text in texts.items():
        get = keys.get(name, Element("undeclared")).get
        value: Any = text
        if (kind := get("attr.type", get("type", ""))) == "boolean":
            value = {"true": True, "1": True, "false": False, "0": False}.get(
                str(text).strip().lower()
            )
        elif re.fullmatch("(big)?(int(eger)?|long|short|byte|float|double|decimal)", kind):
            value = None
            with suppress(ValueError):
                value = float(text or "")
                value = value if kind in ("float", "double") else int(text or "")
        row[get("attr.name") or get("title") or str(name)] = value
    return row
