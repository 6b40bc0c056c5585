# SPDX-License-Identifier: GPL-3.0-or-later
"""The JSSE paper's workload: each thread connects, writes a packet, reads it back and closes. In Java 8's language."""

SOURCE = r"""
import java.io.*;
import java.net.*;
import java.nio.file.*;
import java.security.*;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.*;
import javax.net.ssl.*;

public class Echo {
    static final Properties given = new Properties();
    static final OutputStream marks = new FileOutputStream(FileDescriptor.out);

    static String text(String name) { return given.getProperty(name); }
    static int number(String name) { return Integer.parseInt(text(name)); }
    static String read(String name) throws IOException { return new String(Files.readAllBytes(Paths.get(text(name)))); }

    public static void main(String[] words) throws Exception {
        for (String word : words) given.setProperty(word.split("=", 2)[0], word.split("=", 2)[1]);
        if (text("party").equals("server")) serve(); else drive();
    }

    static X509Certificate certificate(String name) throws Exception {
        try (InputStream stream = new FileInputStream(text(name))) {
            return (X509Certificate) CertificateFactory.getInstance("X.509").generateCertificate(stream);
        }
    }

    static KeyStore emptyStore() throws Exception {
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        return store;
    }

    static KeyManager[] keys() throws Exception {
        if (text("certificate") == null) return null;
        X509Certificate own = certificate("certificate");
        char[] password = (text("pin") == null ? "scratch" : read("pin")).toCharArray();
        KeyStore store = emptyStore();
        PrivateKey key;
        if (text("provider") == null) {
            byte[] encoded = Base64.getMimeDecoder().decode(read("key").replaceAll("-----[A-Z ]+-----", ""));
            KeyFactory factory = KeyFactory.getInstance(own.getPublicKey().getAlgorithm());
            key = factory.generatePrivate(new PKCS8EncodedKeySpec(encoded));
        } else {
            store = KeyStore.getInstance(text("store"), text("provider"));
            store.load(null, password);
            key = (PrivateKey) store.getKey(text("key"), null);
        }
        if (key == null) throw new KeyStoreException("the token shows no key " + text("key"));
        return new KeyManager[] {new OneKey(key, own)};
    }

    /** A token can hold several keys, and the workload names one. */
    static class OneKey extends X509ExtendedKeyManager {
        final PrivateKey key;
        final X509Certificate own;
        OneKey(PrivateKey key, X509Certificate own) { this.key = key; this.own = own; }
        String alias(String... types) { return Arrays.asList(types).contains(key.getAlgorithm()) ? "own" : null; }
        public String chooseClientAlias(String[] types, Principal[] issuers, Socket link) { return alias(types); }
        public String chooseServerAlias(String type, Principal[] issuers, Socket link) { return alias(type); }
        public String[] getClientAliases(String type, Principal[] issuers) { return null; }
        public String[] getServerAliases(String type, Principal[] issuers) { return null; }
        public X509Certificate[] getCertificateChain(String alias) { return new X509Certificate[] {own}; }
        public PrivateKey getPrivateKey(String alias) { return key; }
    }

    static void serve() throws Exception {
        TrustManagerFactory trust = null;
        if (text("trusted") != null) {
            KeyStore store = emptyStore();
            store.setCertificateEntry("client", certificate("trusted"));
            trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(store);
        }
        SSLContext context = SSLContext.getInstance(text("protocol"));
        context.init(keys(), trust == null ? null : trust.getTrustManagers(), null);
        SSLServerSocket listener = (SSLServerSocket) context.getServerSocketFactory()
            .createServerSocket(number("port"), 256, InetAddress.getByName(text("address")));
        listener.setEnabledProtocols(new String[] {text("protocol")});
        listener.setEnabledCipherSuites(new String[] {text("suite")});
        listener.setNeedClientAuth(trust != null);
        for (int count = 0; count < number("threads"); count++) new Thread(() -> echo(listener)).start();
        System.out.println("ACCEPT " + text("address") + ":" + listener.getLocalPort());
    }

    static void echo(ServerSocket listener) {
        byte[] packet = new byte[number("bytes")];
        while (true) {
            try (Socket link = listener.accept()) {
                link.setTcpNoDelay(true);
                new DataInputStream(link.getInputStream()).readFully(packet);
                link.getOutputStream().write(packet);
            } catch (IOException | RuntimeException error) {
                System.err.println(error);
            }
        }
    }

    /** Only a full handshake shows a certificate, which is how a resumed one is told from it. */
    static class Client implements X509TrustManager {
        final SSLContext context = SSLContext.getInstance(text("protocol"));
        final byte[] packet = new byte[number("bytes")], echoed = new byte[packet.length];
        boolean full;
        long made;

        Client(KeyManager[] keys) throws Exception {
            context.init(keys, new TrustManager[] {this}, null);
            context.getClientSessionContext().setSessionCacheSize(8);
            new Random().nextBytes(packet);
        }

        public void checkServerTrusted(X509Certificate[] chain, String type) { full = true; }
        public void checkClientTrusted(X509Certificate[] chain, String type) { }
        public X509Certificate[] getAcceptedIssuers() { return new X509Certificate[0]; }

        void transact() throws IOException {
            full = false;
            // Sessions are cached under the peer's name, so a new name finds none.
            String peer = text("resumed").equals("true") ? "peer" : "peer" + made++;
            try (Socket plain = new Socket(text("address"), number("port"))) {
                plain.setTcpNoDelay(true);
                plain.setSoTimeout(60000);
                SSLSocket link = (SSLSocket) context.getSocketFactory().createSocket(plain, peer, 1, false);
                link.setEnabledProtocols(new String[] {text("protocol")});
                link.setEnabledCipherSuites(new String[] {text("suite")});
                link.getOutputStream().write(packet);
                new DataInputStream(link.getInputStream()).readFully(echoed);
                if (!Arrays.equals(packet, echoed)) throw new IOException("the echo differs from the packet");
                link.getInputStream().read();
            }
        }

        void repeat(long end, boolean marked) {
            try {
                do {
                    long began = System.nanoTime();
                    transact();
                    long micros = (System.nanoTime() - began) / 1000;
                    if (marked) marks.write(((full ? "n " : "r ") + micros + " " + packet.length).getBytes());
                } while (System.nanoTime() < end);
            } catch (IOException | RuntimeException error) {
                System.err.println(error);
                Runtime.getRuntime().halt(1);
            }
        }
    }

    static void together(List<Client> clients, int seconds, boolean marked) throws Exception {
        long end = System.nanoTime() + seconds * 1000000000L;
        List<Thread> threads = new ArrayList<>();
        for (Client client : clients) threads.add(new Thread(() -> client.repeat(end, marked)));
        for (Thread thread : threads) thread.start();
        for (Thread thread : threads) thread.join();
    }

    static void drive() throws Exception {
        KeyManager[] keys = keys();
        List<Client> clients = new ArrayList<>();
        for (int count = 0; count < number("threads"); count++) clients.add(new Client(keys));
        together(clients, number("warm_up"), false);
        marks.write("ready".getBytes());
        while (System.in.read() >= 0) {
            together(clients, number("seconds"), true);
            marks.write("done".getBytes());
        }
    }
}
"""
