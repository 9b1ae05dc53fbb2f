"""A user's own Fast DDS profiles: reading them, and removing what could reach another machine."""

from collections.abc import Callable, Iterable
from ipaddress import ip_address
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

#: These are removed whatever they hold. A multicast locator with no address gets the usual group,
#: and even a discovery server on this machine introduces its clients to those of other machines.
_NETWORK_TAGS = {
    "defaultMulticastLocatorList",
    "discoveryServersList",
    "easy_mode_ip",
    "metatrafficMulticastLocatorList",
    "multicastLocatorList",
    "static_edp_xml_config",
}
#: These are removed unless they have one of the given values.
_LOCAL_VALUES = {
    "builtinTransports": ("NONE", "SHM"),
    "discoveryProtocol": ("SIMPLE",),
    "EDP": ("SIMPLE",),
}
_LOCATOR_TAGS = "locator", "udpv4", "udpv6", "tcpv4", "tcpv6"
#: Fast DDS refuses an empty list of peers or transports, but it wants these even when empty.
_FRAME_TAGS = "profiles", "rtps"


def read(paths: Iterable[Path]) -> Element:
    """All of the files as one document, in their order. Raises `ValueError` for a bad one."""
    document = Element("dds")
    profiles = ElementTree.SubElement(document, "profiles")
    for path in paths:
        try:
            root = ElementTree.fromstring(path.read_bytes().strip() or b"<dds/>")
        except (OSError, LookupError, ValueError, ElementTree.ParseError) as error:
            raise ValueError(f"{path}: {error}") from error
        # Fast DDS ignores the XML namespace, and its releases name different ones.
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
        for section in root if root.tag == "dds" else [root]:
            if section.tag == "profiles":
                profiles.extend(section)
            else:
                document.append(section)
    return document


def is_empty(document: Element) -> bool:
    """Whether it sets nothing, like TurtleBot 4's. Even a blank locator is a setting."""
    return not any(_text(element) or element.tag == "locator" for element in document.iter())


def remove_network_settings(document: Element) -> list[str]:
    """Gives the tags of the settings that it removed or shortened."""
    local_transports = {
        _text(transport.find("transport_id"))
        for transport in document.iter("transport_descriptor")
        if _is_local_transport(transport)
    }

    def could_leave(element: Element) -> bool:
        if element.tag == "transport_descriptor":
            return not _is_local_transport(element)
        if element.tag == "transport_id":
            return _text(element) not in local_transports
        if element.tag in _LOCATOR_TAGS:
            addresses = [*element.iter("address"), *element.iter("wan_address")]
            return not all(map(_is_loopback, addresses))
        if element.tag in _LOCAL_VALUES:
            return _text(element) not in _LOCAL_VALUES[element.tag]
        return element.tag in _NETWORK_TAGS

    return sorted(_remove(document, could_leave))


def _remove(parent: Element, unwanted: Callable[[Element], bool]) -> set[str]:
    removed = set()
    for child in list(parent):
        if unwanted(child):
            parent.remove(child)
            is_list_item = child.tag in (*_LOCATOR_TAGS, "transport_id", "transport_descriptor")
            removed.add(parent.tag if is_list_item else child.tag)
        elif inside := _remove(child, unwanted):
            removed |= inside
            if len(child) == 0 and child.tag not in _FRAME_TAGS:
                parent.remove(child)
    return removed


def _is_local_transport(transport: Element) -> bool:
    """Humble keeps to the machine only because its own transport allows no other interface."""
    kind = _text(transport.find("type"))
    allowed = transport.findall("interfaceWhiteList/*")
    only_loopback = bool(allowed) and all(map(_is_loopback, allowed))
    # A list under `interfaces` would be used in place of the white list.
    return kind == "SHM" or (
        kind == "UDPv4" and only_loopback and transport.find("interfaces") is None
    )


def _is_loopback(address: Element) -> bool:
    try:
        return ip_address(_text(address)).is_loopback
    except ValueError:
        # Any other name, or a ${VARIABLE}, could stand for anything.
        return _text(address) in ("localhost", "lo")


def _text(element: Element | None) -> str:
    return "" if element is None else (element.text or "").strip()
