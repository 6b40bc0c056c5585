# SPDX-License-Identifier: GPL-3.0-or-later
"""The program that wsadmin runs. It is Jython 2.1, as WebSphere 8.5.5 has it, and holds nothing of the user's.

Its arguments are our process number and a folder. `request` there has a setting a line. It writes what bears on a
change to `context` and what differs to `plan`, and changes that once a file `go` appears.

Each field is UTF-16 in hexadecimal behind an x, or a dash for nothing.
"""

SOURCE = r"""
import sys
import time
from java.io import File

folder = sys.argv[-1]
STORE_ATTRIBUTES = {"type": "-keyStoreType", "location": "-keyStoreLocation", "provider": "-keyStoreProvider"}
KEPT = ("clientAuthentication", "clientAuthenticationSupported", "sslProtocol", "securityLevel", "enabledCiphers")


def decode(field):
    if field == "-":
        return None
    return u"".join([unichr(int(field[at:at + 4], 16)) for at in range(1, len(field), 4)])


def encode(text):
    if text is None:
        return "-"
    return "x" + "".join(["%04x" % ord(char) for char in text])


def publish(name, rows):
    stream = open(folder + "/draft", "w")
    for row in rows:
        stream.write(" ".join(map(encode, row)) + "\n")
    stream.close()
    File(folder, "draft").renameTo(File(folder, name))


def stop(message):
    publish("error", [[message]])
    sys.exit(1)


def listed(kind, parent):
    return filter(None, [line.strip() for line in AdminConfig.list(kind, parent).splitlines()])


def members(owner, attribute):
    "The ids in a list, where one with a blank stands in quotes."
    text = (AdminConfig.showAttribute(owner, attribute) or "[]")[1:-1]
    found = []
    parts = text.split('"')
    for at in range(len(parts)):
        if at % 2:
            found.append(parts[at])
        else:
            found.extend(parts[at].split())
    return found


def named(candidates, attribute, name):
    for each in candidates:
        if AdminConfig.showAttribute(each, attribute) == name:
            return each
    return None


def scope_of(owner):
    scope = AdminConfig.showAttribute(owner, "managementScope")
    return (scope and AdminConfig.showAttribute(scope, "scopeName")) or cell_scope


def in_scope(kind, attribute, name):
    "Each node has its own object of one name."
    for scope in (node_scope + ":(server):" + server_name, node_scope, cell_scope):
        for each in listed(kind, security):
            if AdminConfig.showAttribute(each, attribute) == name and scope_of(each) == scope:
                return each
    return None


def find(kind, name):
    if kind in ("jvm", "jvm_argument"):
        return jvm
    if kind == "thread_pool":
        return named(listed("ThreadPool", server), "name", name)
    if kind == "jvm_property":
        return named(members(jvm, "systemProperties"), "name", name)
    if kind == "security_property":
        return named(members(security, "properties"), "name", name)
    if kind == "keystore":
        return in_scope("KeyStore", "name", name)
    if kind == "ssl":
        config = in_scope("SSLConfig", "alias", name)
        return config and AdminConfig.showAttribute(config, "setting")
    chain = named(listed("Chain", server), "name", name)
    for channel in (chain and members(chain, "transportChannels")) or []:
        if channel.find("#SSLInboundChannel_") >= 0:
            return channel
    return None


def arguments():
    return AdminConfig.showAttribute(jvm, "genericJvmArguments") or ""


def read(kind, name, attribute):
    found = find(kind, name)
    if kind == "jvm_argument":
        # Of those that set one property, only the last counts.
        rivals = [each for each in arguments().split() if each.split("=")[0] == name.split("=")[0]]
        return (rivals[-1:] == [name] and "yes") or None
    if attribute == "exists":
        return (found and "yes") or None
    if not found:
        return None
    value = AdminConfig.showAttribute(found, attribute)
    if attribute == "keyStore" and value:
        return AdminConfig.showAttribute(value, "name")
    return value or None


def comparable(attribute, value):
    if attribute == "enabledCiphers" and value:
        return value.replace("SSL_", "TLS_").split()
    return value or None


def inherited():
    "The settings of a web chain that names no SSL configuration: those of the narrowest scope around it."
    own = node_scope + ":(server):" + server_name
    for scope in (own + ":(endpoint):WC_defaulthost_secure", own, node_scope, cell_scope):
        for group in listed("SSLConfigGroup", security):
            config = AdminConfig.showAttribute(group, "sslConfig")
            if config and scope_of(group) == scope and AdminConfig.showAttribute(group, "direction") == "inbound":
                return AdminConfig.showAttribute(config, "setting")
    return find("ssl", base_ssl)


def create(kind, name):
    given = {}
    for row in wanted:
        if row[:2] == [kind, name]:
            given[row[2]] = row[3]
    if kind == "keystore":
        words = ["-keyStoreName", name, "-scopeName", node_scope, "-keyStoreReadOnly", "true"]
        words = words + ["-keyStorePassword", given["password"], "-keyStorePasswordVerify", given["password"]]
        words = words + ["-keyStoreIsFileBased", given["fileBased"]]
        for attribute, option in STORE_ATTRIBUTES.items():
            words = words + [option, given[attribute]]
        if federated:
            # The file is outside the repository, so the deployment manager has to be told on which host.
            host = AdminConfig.showAttribute(AdminConfig.getid("/Node:%s/" % node), "hostName")
            words = words + ["-keyStoreHostList", host]
        AdminTask.createKeyStore(words)
    else:
        # The web chain keeps all of its settings but the key.
        chains = [row[1] for row in wanted if row[0] == "channel"]
        former = (chains and find("ssl", read("channel", chains[0], "sslConfigAlias"))) or inherited()
        trusted = AdminConfig.showAttribute(former, "trustStore")
        words = ["-alias", name, "-scopeName", node_scope]
        words = words + ["-keyStoreName", given["keyStore"], "-keyStoreScopeName", node_scope]
        words = words + ["-trustStoreName", AdminConfig.showAttribute(trusted, "name")]
        AdminTask.createSSLConfig(words + ["-trustStoreScopeName", scope_of(trusted)])
        for attribute in KEPT:
            if AdminConfig.showAttribute(former, attribute):
                AdminConfig.modify(find("ssl", name), [[attribute, AdminConfig.showAttribute(former, attribute)]])


def write(kind, name, attribute, value):
    found = find(kind, name)
    if kind == "jvm_argument":
        others = " ".join([each for each in arguments().split(" ") if each != name])
        AdminConfig.modify(jvm, [["genericJvmArguments", others + ((value and " " + name) or "")]])
    elif attribute == "exists" and value:
        create(kind, name)
    elif attribute == "exists":
        AdminConfig.remove((kind == "ssl" and in_scope("SSLConfig", "alias", name)) or found)
    elif kind[-9:] == "_property" and value is None:
        AdminConfig.remove(found)
    elif kind[-9:] == "_property" and not found:
        parent, member = (kind == "jvm_property" and (jvm, "systemProperties")) or (security, "properties")
        AdminConfig.create("Property", parent, [["name", name], ["value", value]], member)
    elif value is None:
        AdminConfig.unsetAttributes(found, [attribute])
    elif attribute == "keyStore":
        AdminConfig.modify(found, [[attribute, find("keystore", value)]])
    else:
        AdminConfig.modify(found, [[attribute, value]])


def described(part, config):
    setting = AdminConfig.showAttribute(config, "setting")
    values = [AdminConfig.showAttribute(setting, each) or None for each in ("sslProtocol", "enabledCiphers")]
    return [part, AdminConfig.showAttribute(config, "alias"), scope_of(config)] + values


def context():
    "The JVM's options, the SSL configuration to change, and those by which the cell's processes talk."
    rows = [["arguments", arguments()]]
    security_file = read("jvm_property", "java.security.properties", "value")
    if security_file:
        rows.append(["property", "java.security.properties", security_file])
    base = in_scope("SSLConfig", "alias", base_ssl)
    if base and [row for row in differences if row[:2] == ["ssl", base_ssl]]:
        rows.append(described("own", base))
        for group in listed("SSLConfigGroup", security):
            # The cell, a node, a node agent or the deployment manager, and not one of their ports.
            last = scope_of(group).split(":")[-2:]
            config = AdminConfig.showAttribute(group, "sslConfig")
            if config and (last[0] in ("(cell)", "(node)") or last[1] in ("nodeagent", "dmgr")):
                rows.append(described("used", config))
    return rows


def is_known(kind, name):
    return kind[-9:] == "_property" or find(kind, name) or [row for row in wanted if row[:3] == [kind, name, "exists"]]


wanted = [map(decode, line.split()) for line in open(folder + "/request").readlines()]
node, server_name, base_ssl, federated = wanted.pop(0)
server = AdminConfig.getid("/Node:%s/Server:%s/" % (node, server_name))
if not server:
    stop("There is no server %s on the node %s." % (server_name, node))
jvm = listed("JavaVirtualMachine", server)[0]
security = AdminConfig.getid("/Security:/")
cell_scope = "(cell):" + AdminConfig.showAttribute(AdminConfig.list("Cell").strip(), "name")
node_scope = cell_scope + ":(node):" + node

differences = []
for kind, name, attribute, value, always, replaces, like in wanted:
    if not is_known(kind, name):
        stop("There is no %s %s." % (kind.replace("_", " "), name))
    if replaces:
        if comparable(attribute, read(kind, name, attribute) or "(not set)") != comparable(attribute, replaces):
            continue
    if like:
        value = read(kind, like, attribute)
    if attribute == "password":
        # It cannot be read back.
        if always or not find(kind, name):
            differences.append([kind, name, attribute, None, value])
    elif comparable(attribute, read(kind, name, attribute)) != comparable(attribute, value):
        differences.append([kind, name, attribute, read(kind, name, attribute), value])
if differences and federated:
    synchroniser = AdminControl.completeObjectName("type=NodeSync,node=%s,*" % node)
    if not synchroniser:
        stop("The node agent of %s is not running, so no change could reach the node." % node)
publish("context", context())
publish("plan", [row[:4] + [(row[2] != "password" and row[4]) or None] for row in differences])

while differences and File(folder, "request").exists() and File("/proc", sys.argv[-2]).exists():
    if File(folder, "go").exists():
        for kind, name, attribute, before, value in differences:
            write(kind, name, attribute, value)
        AdminConfig.save()
        if federated and AdminControl.invoke(synchroniser, "sync") != "true":
            stop("The change is saved, but the node %s did not synchronise." % node)
        publish("done", [])
        break
    time.sleep(0.2)
"""
