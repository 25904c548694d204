package io.sluice.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.handler.ssl.JdkSslContext;
import io.sluice.client.BridgeDefinition;
import io.sluice.client.SluiceClient;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Tls;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Test;

/** Certificates, as openssl makes them. */
class TlsTest extends UsersFixture {
    private static final String EC = "ec -pkeyopt ec_paramgen_curve:P-256";

    /** Makes NAME.pem and NAME.key, for the host 127.0.0.1 or the user of that name. */
    private void issue(String name, String kind) throws Exception {
        String command =
                "openssl req -x509 -nodes -newkey %2$s -subj /CN=%1$s -addext subjectAltName=IP:127.0.0.1 -keyout %1$s.key -out %1$s.pem";
        assertThat(new ProcessBuilder(command.formatted(name, kind).split(" ", -1))
                        .directory(folder.toFile())
                        .start()
                        .waitFor())
                .isZero();
    }

    private Path pem(String name) {
        return folder.resolve(name + ".pem");
    }

    private Path key(String name) {
        return folder.resolve(name + ".key");
    }

    private SluiceClient.Builder trusting(String name) {
        return listened().reconnect(false).tls(pem(name));
    }

    @Test
    void everyKindOfKeyWorksAndOneOfAnotherCertificateIsRefusedAtTheStart() throws Exception {
        for (String kind : List.of("ed25519", EC, "rsa:2048")) {
            issue("broker", kind);
            for (String otherKind : List.of(kind, "ed448")) {
                issue("other", otherKind);
                assertThatThrownBy(
                                () -> storing().tls(pem("broker"), key("other")).start())
                        .hasMessage(
                                key("other") + " does not hold the key of the first certificate in " + pem("broker"));
            }
            startAgain(storing().tls(pem("broker"), key("broker")));
            closeLater(trusting("broker").connect()).publish("t", "x");
        }
    }

    @Test
    void eachServerOfAListIsVerifiedByItsOwnName() throws Exception {
        issue("broker", EC);
        startAgain(storing().tls(pem("broker"), key("broker")));
        String misnamed = "localhost:" + RawText.port(broker);
        SluiceClient client = closeLater(SluiceClient.builder(misnamed + "," + broker.address())
                .tls(pem("broker"))
                .connect());
        assertThat(client.admin().queues()).isEmpty();

        SluiceClient.Builder others = SluiceClient.builder(
                        misnamed + "," + closeLater(ScriptedServer.closing()).address())
                .tls(pem("broker"));
        assertRefused(others::connect, Code.DISCONNECTED, misnamed + " (TLS failed");
    }

    @Test
    void aBridgeVerifiesTheOtherBrokerAndLogsInWithItsCertificate() throws Exception {
        issue("broker", EC);
        issue("site", EC);
        writeUsers("site publish=# subscribe=#");
        startAgain(
                storing().users(usersFile()).tls(pem("broker"), key("broker")).clientAuthorities(pem("site")));
        closeLater(trusting("broker").certificate(pem("site"), key("site")).connect())
                .subscribe("t", "", got::add);
        SluiceClient site = connect(start(settings().data(folder.resolve("site"))));
        BridgeDefinition push = BridgeDefinition.to("sluice://" + broker.address())
                .setting("cert", pem("site").toString())
                .setting("key", key("site").toString());
        assertThatThrownBy(() -> site.admin().createBridge("b", push)).hasMessageContaining("ca=FILE");

        site.admin().createBridge("b", push.setting("ca", pem("broker").toString()));
        site.publish("t", "across");

        assertThat(next(got).text()).isEqualTo("across");
    }

    @Test
    void aRenewedCertificateServesNewConnectionsAndHalfARenewalChangesNothing() throws Exception {
        issue("broker", EC);
        issue("new", EC);
        Files.copy(pem("broker"), pem("old"));
        startAgain(storing().tls(pem("broker"), key("broker")));
        SluiceClient before = closeLater(trusting("old").connect());

        Files.copy(pem("new"), pem("broker"), StandardCopyOption.REPLACE_EXISTING);
        assertThatThrownBy(broker::reload).hasMessageContaining("does not hold the key");
        closeLater(trusting("old").connect());

        Files.copy(key("new"), key("broker"), StandardCopyOption.REPLACE_EXISTING);
        broker.reload();
        closeLater(trusting("new").connect());
        before.publish("t", "x");
    }

    @Test
    void onlyAHealthCheckNeedsNoClientCertificateAndARemovedAuthorityTakesItsClients() throws Exception {
        for (String name : List.of("broker", "ann", "bob")) {
            issue(name, EC);
        }
        Files.writeString(pem("clients"), Files.readString(pem("ann")) + Files.readString(pem("bob")));
        writeUsers("ann publish=#", "bob publish=#");
        startAgain(
                storing().users(usersFile()).tls(pem("broker"), key("broker")).clientAuthorities(pem("clients")));

        SSLContext bare = ((JdkSslContext) Tls.forClient(pem("broker"), null, null)).context();
        for (String path : List.of("/health", "/", "/status")) {
            assertThat(closeLater(new RawText(bare.getSocketFactory().createSocket("127.0.0.1", RawText.port(broker))))
                            .write("GET " + path + " HTTP/1.0\r\n" + bearer("root") + "\r\n\r\n")
                            .rest())
                    .contains(path.equals("/health") ? "\"ok\"" : "needs a client certificate");
        }
        assertRefused(
                () -> trusting("broker").token(token("root")).connect(),
                Code.UNAUTHENTICATED,
                "needs a client certificate");

        connect(trusting("broker").certificate(pem("ann"), key("ann")));
        SluiceClient bob = closeLater(
                trusting("broker").certificate(pem("bob"), key("bob")).connect());
        Files.copy(pem("bob"), pem("clients"), StandardCopyOption.REPLACE_EXISTING);
        broker.reload();
        assertThat(next(ends)).hasMessageContaining("no longer trusted");
        bob.publish("t", "x");
    }
}
