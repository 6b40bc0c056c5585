import java.io.*;
import java.net.*;
import javax.net.ssl.*;

/** DefaultServer PORT: a JSSE server that leaves its key to the system properties. */
public class DefaultServer {
    public static void main(String[] words) throws Exception {
        ServerSocket server = SSLServerSocketFactory.getDefault().createServerSocket(Integer.parseInt(words[0]));
        while (true) {
            Socket link = server.accept();
            new Thread(() -> TlsServer.answer(link)).start();
        }
    }
}
