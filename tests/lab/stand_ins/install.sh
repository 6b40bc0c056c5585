# shellcheck shell=bash
# Each function installs one product, as its administrator would have it before the collection's first run.
here=/opt/stand-ins

command_for() { # PATH SCRIPT ARGUMENT...
    printf '#!/bin/sh\nexec python3 %s/%s "$@"\n' $here "${*:2}" | install -D -m 755 /dev/stdin "$1"
}

account() { id "$1" >/dev/null 2>&1 || useradd --create-home "$1"; }

tls_server() { [ -e $here/TlsServer.class ] || javac --release 8 -nowarn $here/TlsServer.java 2>/dev/null; }

key_store() { # PATH
    keytool -genkeypair -keyalg RSA -keysize 2048 -alias default -dname CN=default -validity 365 \
        -ext san=dns:localhost -keystore "$1" -storepass changeit 2>/dev/null
}

# A real JSSE server. The arguments after the name are TlsServer's.
jsse() { # NAME ARGUMENT...
    tls_server
    account app
    [ -e /srv/app.p12 ] || { key_store /srv/app.p12 && chmod 644 /srv/app.p12; }
    printf '[Service]\nUser=app\nEnvironment=JAVA_TOOL_OPTIONS=-Xss600k\nExecStart=%s\n[Install]\nWantedBy=multi-user.target\n' \
        "${JAVA:-/usr/bin/java} -XX:TieredStopAtLevel=1 -cp $here TlsServer ${*:2}" >"/etc/systemd/system/$1.service"
    systemctl daemon-reload
}

# Real Open Liberty, from the image.
liberty() { # SERVER
    account liberty
    install -d -o liberty /opt/wlp/usr
    runuser -u liberty -- /opt/wlp/bin/server create "$1" >/dev/null
    echo -XX:TieredStopAtLevel=1 | install -D -m 644 /dev/stdin /opt/wlp/etc/jvm.options
    echo '<server><featureManager><feature>servlet-6.0</feature></featureManager>
<httpEndpoint id="defaultHttpEndpoint" httpPort="9080"/></server>' >"/opt/wlp/usr/servers/$1/server.xml"
}

ihs() { # VERSION
    local home=/opt/IBM/HTTPServer
    systemctl disable --now --quiet apache2
    mkdir -p $home/{conf,logs,htdocs}
    for tool in apachectl sslstash; do command_for $home/bin/$tool ihs.py "$1" $tool; done
    command_for $home/bin/gskcapicmd gskit.py
    printf '# Caf\xe9\nServerRoot "%s"\nPidFile logs/httpd.pid\nErrorLog logs/error_log\nUser nobody\nGroup nogroup\nServerName localhost\nListen 8080\n#Listen 443\n#<VirtualHost *:443>\n #SSLEnable\n#</VirtualHost>' \
        $home >$home/conf/httpd.conf
    $home/bin/apachectl -k start
}

variables() { # NAME VALUE...
    echo '<variables:VariableMap xmlns:variables="variables.xmi">'
    printf '<entries symbolicName="%s" value="%s"/>\n' "$@"
    echo '</variables:VariableMap>'
}

# After `websphere`: the server alone is switched to an added SDK, and the product's first one does not run.
added_sdk() {
    local home=/opt/IBM/WebSphere/AppServer
    mv $home/java $home/java_1.8_64
    install -D /bin/false $home/java/bin/java
    echo 'JAVA_VERSION="1.6.0"' >$home/java/release
    printf 'security.overridePropertiesFile=true\nsecurity.provider.1=com.ibm.crypto.provider.IBMJCE\n' |
        install -D -m 644 /dev/stdin $home/java/jre/lib/security/java.security
    variables JAVA_HOME "\${JAVA_LOCATION_1.8_64}" \
        >$home/profiles/AppSrv01/config/cells/cell1/nodes/node1/servers/server1/variables.xml
}

websphere() { # VERSION [federated]
    local home=/opt/IBM/WebSphere/AppServer
    local profile=$home/profiles/AppSrv01
    tls_server
    account was
    rm -rf $home
    mkdir -p $profile/{properties,logs/server1,config/cells/cell1/nodes/node1/servers/server1} $home/properties/version
    [ -z "${2:-}" ] || mkdir $profile/config/cells/cell1/nodes/node1/servers/nodeagent
    ln -s "$(dirname "$(dirname "$(readlink -f /usr/bin/java)")")" $home/java
    echo "<product><version>$1</version></product>" >$home/properties/version/WAS.product
    for tool in wsadmin startServer stopServer; do command_for $profile/bin/$tool.sh websphere.py $profile $tool; done
    printf 'WAS_HOME="%s"\n. %s/bin/sdk/_setupSdk.sh\nWAS_CELL=cell1\nWAS_NODE=node1\n' $home $profile >$profile/bin/setupCmdLine.sh
    echo "JAVA_HOME=\$WAS_HOME/java" | install -D /dev/stdin $profile/bin/sdk/_setupSdk.sh
    variables USER_INSTALL_ROOT $profile WAS_INSTALL_ROOT $home JAVA_HOME "\${WAS_INSTALL_ROOT}/java" \
        JAVA_LOCATION_1.8_64 "\${WAS_INSTALL_ROOT}/java_1.8_64" >$profile/config/cells/cell1/nodes/node1/variables.xml
    printf '# Client settings\r\ncom.ibm.ssl.protocol=SSL_TLSv2\r\n' >$profile/properties/ssl.client.props
    printf 'com.ibm.SOAP.securityEnabled=false\ncom.ibm.SOAP.loginUserid=\n' >$profile/properties/soap.client.props
    key_store $profile/config/key.p12
    python3 $here/websphere.py $profile create
    chown -R was $profile
    runuser -u was -- $profile/bin/startServer.sh server1
}

db2() {
    local sqllib=/home/db2inst1/sqllib
    account db2inst1
    # These few belong to the container's IPC namespace. The rest of /proc/sys stays read-only.
    for limit in /proc/sys/kernel/{msgmax,msgmnb,msgmni,sem,shmall,shmmax,shmmni}; do
        mountpoint -q "$limit" || { mount --bind "$limit" "$limit" && mount -o remount,bind,rw "$limit"; }
    done
    pkill -x db2sysc || true
    rm -rf $sqllib
    for tool in db2 db2set db2start db2stop; do command_for $sqllib/bin/$tool db2.py $tool; done
    echo "export PATH=$sqllib/bin:\$PATH" >$sqllib/db2profile
    cp /usr/bin/sleep $sqllib/db2sysc
    chown -R db2inst1 $sqllib
    runuser -u db2inst1 -- $sqllib/bin/db2start >/dev/null 2>&1
    echo 'connect to TRADEDB' | runuser -u db2inst1 -- sh -c "cat >~/connect; $sqllib/bin/db2 -sxf ~/connect" >/dev/null
}

# For a host with the layout `channels`. Its HiperSockets interface is a real one that leads nowhere.
channels() { # ADDRESS
    ip link add hsi0 type veth peer hsi0-end
    ip address add "$1/24" dev hsi0
    ip link set hsi0-end up
    ip link set hsi0 up
    install -m 755 /dev/stdin /usr/local/sbin/cio_ignore <<'END'
#!/bin/sh
case $1 in
--is-ignored) grep -qwF "$2" /sys/bus/ccw/ignored || exit 2 ;;
--add | --remove) echo "$1 $2" >/sys/bus/ccw/ignored ;;
*) exit 1 ;;
esac
END
}

strongswan() { mkdir -p /etc/swanctl/conf.d; }

# A TLS port at the far end of the HiperSockets interface.
vse() {
    openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=vse1 -days 90 -keyout /srv/vse.pem -out /srv/vse.pem 2>/dev/null
    systemd-run --quiet --unit=lab-vse unshare --net sh -c 'until ip link set hsi0-end up mtu 8192; do sleep 0.1; done
        ip address add 10.1.0.9/24 dev hsi0-end; exec openssl s_server -quiet -www -accept 9444 -cert /srv/vse.pem'
    local peer
    peer=$(systemctl show -P MainPID lab-vse)
    while [ "/proc/$peer/ns/net" -ef /proc/self/ns/net ]; do sleep 0.05; done
    ip link set hsi0-end netns "$peer"
    until nsenter --net --target "$peer" ss -Hltn | grep -q :9444; do sleep 0.05; done
}
