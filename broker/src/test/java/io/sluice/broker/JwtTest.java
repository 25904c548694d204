package io.sluice.broker;

import static io.sluice.client.SubscribeOptions.durable;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.JWSObject;
import com.nimbusds.jose.JWSSigner;
import com.nimbusds.jose.Payload;
import com.nimbusds.jose.PlainObject;
import com.nimbusds.jose.crypto.ECDSASigner;
import com.nimbusds.jose.crypto.MACSigner;
import com.nimbusds.jose.crypto.RSASSASigner;
import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.ECKey;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.OctetSequenceKey;
import com.nimbusds.jose.jwk.gen.ECKeyGenerator;
import com.nimbusds.jose.jwk.gen.OctetSequenceKeyGenerator;
import io.sluice.broker.internal.security.Secret;
import io.sluice.client.SluiceException.Code;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class JwtTest extends UsersFixture {
    private static final String RIGHTS = "`sluice`:{`publish`:`d/{user}/#`,`subscribe`:[`a/#`],`max-connections`:2}";
    private static final KeyPair RSA = rsa();

    private Path keys;

    private static KeyPair rsa() {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
            generator.initialize(2048);
            return generator.generateKeyPair();
        } catch (GeneralSecurityException e) {
            throw new AssertionError(e);
        }
    }

    @BeforeEach
    void startBroker() throws IOException {
        keys = Files.writeString(
                folder.resolve("keys"),
                "-----BEGIN PUBLIC KEY-----\n"
                        + Base64.getMimeEncoder().encodeToString(RSA.getPublic().getEncoded())
                        + "\n-----END PUBLIC KEY-----\n");
        writeUsers("listed publish=l");
        startAgain(withKeys());
    }

    private Broker.Builder withKeys() {
        return storing().users(usersFile()).jwtKeys(keys);
    }

    private static String claims(long seconds, String more) {
        return json("{`sub`:`dev`,`exp`:" + (System.currentTimeMillis() / 1000 + seconds) + "," + more + "}");
    }

    private static String signed(JWSAlgorithm algorithm, JWSSigner signer, String claims) throws JOSEException {
        JWSObject token = new JWSObject(new JWSHeader(algorithm), new Payload(claims));
        token.sign(signer);
        return token.serialize();
    }

    private static String signed(String claims) throws JOSEException {
        return signed(JWSAlgorithm.RS256, new RSASSASigner(RSA.getPrivate()), claims);
    }

    private Answer statusWith(String token) {
        return call("GET /status", "", "Authorization: Bearer " + token);
    }

    @Test
    void itsClaimsAreItsRightsInEveryProtocol() throws Exception {
        setToken("dev", signed(claims(600, RIGHTS)));
        RawMqtt mqtt = mqtt("dev");
        assertThat(List.of(mqtt.publish("d/dev/t", "", 1, 0), mqtt.publish("d/x/t", "", 1, 0)))
                .containsExactly("PUBACK", "PUBACK 87");
        assertThat(callAs("dev", "GET /status").at("user")).isEqualTo("dev");
        assertRefused(() -> client("dev").subscribe("b", "", got::add), Code.FORBIDDEN, "may not subscribe");
        assertThat(stomp("dev").next()).contains("max-connections");
    }

    @Test
    void oneThatIsExpiredUnsignedOrSignedOtherwiseIsRefused() throws Exception {
        String good = claims(600, RIGHTS);
        statusWith(signed(claims(-1, RIGHTS))).isError(401, "has expired");
        statusWith(new PlainObject(new Payload(good)).serialize()).isError(401, "not valid");
        statusWith(signed(good).replaceFirst("[^.]*$", "")).isError(401, "not valid");
        statusWith(signed(JWSAlgorithm.RS256, new RSASSASigner(rsa().getPrivate()), good))
                .isError(401, "not signed with");
        statusWith(signed(JWSAlgorithm.ES256, new ECDSASigner(new ECKeyGenerator(Curve.P_256).generate()), good))
                .isError(401, "not signed with");
        for (byte[] publicKey : List.of(RSA.getPublic().getEncoded(), Files.readAllBytes(keys))) {
            statusWith(signed(JWSAlgorithm.HS256, new MACSigner(publicKey), good))
                    .isError(401, "not signed with");
        }
        statusWith(signed(json("{`sub`:`dev`," + RIGHTS + "}"))).isError(401, "sub and exp");
        statusWith(signed(claims(600, RIGHTS + ",`nbf`:4000000000"))).isError(401, "not valid yet");
        statusWith(signed(claims(600, RIGHTS + ",`aud`:`another service`"))).isError(401, "jwt-audience");
        statusWith(signed(claims(600, "`sluice`:{`admin`:`yes`}"))).isError(401, "true or false");
        statusWith(signed(claims(600, "`admin`:true"))).isError(401, "no claim sluice");
        statusWith(signed(good.replace("dev", "+"))).isError(401, "with {user}");
    }

    @Test
    void theIssuerAndTheAudienceMustBeThoseThatAreSet() throws Exception {
        startAgain(withKeys().jwtIssuer("us").jwtAudience("broker"));
        statusWith(signed(claims(600, RIGHTS + ",`iss`:`us`,`aud`:[`x`,`broker`]")))
                .ok();
        statusWith(signed(claims(600, RIGHTS + ",`iss`:`them`,`aud`:`broker`"))).isError(401, "jwt-issuer");
        statusWith(signed(claims(600, RIGHTS + ",`iss`:`us`"))).isError(401, "jwt-audience");
    }

    @Test
    void aKeyOfASetAllowsOnlyItsAlgorithmAndTakesItsConnectionsWithIt() throws Exception {
        OctetSequenceKey secret =
                new OctetSequenceKeyGenerator(512).algorithm(JWSAlgorithm.HS256).generate();
        ECKey ec = new ECKeyGenerator(Curve.P_256).keyID("ec").generate();
        setToken("dev", signed(claims(600, RIGHTS)));
        RawMqtt byOldKey = mqtt("dev");

        Files.writeString(keys, new JWKSet(List.of(secret, ec.toPublicJWK())).toString(false));
        broker.reload();

        assertThat(byOldKey.last()).isEqualTo("DISCONNECT 87");
        statusWith(token("dev")).isError(401);
        statusWith(signed(JWSAlgorithm.ES256, new ECDSASigner(ec), claims(600, RIGHTS)))
                .ok();
        statusWith(signed(JWSAlgorithm.HS256, new MACSigner(secret), claims(600, RIGHTS)))
                .ok();
        statusWith(signed(JWSAlgorithm.HS512, new MACSigner(secret), claims(600, RIGHTS)))
                .isError(401);
        Files.writeString(keys, "a secret");
        assertThatThrownBy(broker::reload).hasMessageContaining("cannot use the JWT keys in " + keys);
    }

    @Test
    @Tag("slow")
    void aConnectionEndsWithItsToken() throws Exception {
        statusWith(signed(claims(600, RIGHTS))).ok();
        setToken("dev", signed(claims(4, RIGHTS)));
        RawMqtt mqtt = mqtt("dev");
        assertThat(mqtt.next()).isEqualTo("DISCONNECT 87");
        assertThat(mqtt.properties.get(0x1F)).isEqualTo("the token has expired");
    }

    @Test
    void oneWithoutRightsHasThoseOfTheUsersFile() throws Exception {
        setToken("dev", signed(claims(600, "`x`:1").replace("dev", "listed")));
        RawMqtt mqtt = mqtt("dev");
        assertThat(mqtt.publish("l", "", 1, 0)).isEqualTo("PUBACK");
        reloadWith();
        assertThat(mqtt.last()).isEqualTo("DISCONNECT 87");
    }

    @Test
    void aSubjectOfTheUsersFileCannotBringRightsOfItsOwnWhichIsAlsoHowToBanOne() throws Exception {
        statusWith(signed(claims(600, RIGHTS).replace("dev", "root"))).isError(401, "may not have the claim");
        setToken("dev", signed(claims(600, RIGHTS)));
        RawMqtt mqtt = mqtt("dev");
        Files.writeString(usersFile(), "dev\t" + Secret.ofToken("unknown").stored() + "\n", StandardOpenOption.APPEND);
        Files.writeString(keys, "");
        assertThatThrownBy(broker::reload).hasMessageContaining("JWT keys");
        assertThat(mqtt.last()).isEqualTo("DISCONNECT 87");
    }

    @Test
    void aTokenForPublishingOrAnOlderOneTakesNothingFromItsSubjectsQueues() throws Exception {
        String reader = signed(claims(600, "`iat`:2000,`sluice`:{`subscribe`:`a/#`,`max-stored`:`1m`}"));
        call("PUT /queues/q", "", "Authorization: Bearer " + reader).ok();
        statusWith(signed(claims(600, "`iat`:1000,`sluice`:{`subscribe`:`#`}"))).ok();
        setToken("dev", signed(claims(600, "`iat`:3000,`sluice`:{`publish`:`#`}")));
        publish(client("dev"), "a/x", 0, 2);
        publish(client("dev"), "b", 0, 1);
        assertThat(callAs("root", "GET /users?search=dev").at("users", 0, "limits", "stored"))
                .isEqualTo("1048576");

        assertThat(mqtt("dev").send(0x82, (short) 1, 0, "$queue/q", 1).last()).isEqualTo("DISCONNECT 87");
        assertThat(callAs("root", "GET /queues/q").at("events")).isEqualTo("2");
    }

    @Test
    void itsQueuesGoOnWhileItIsAwayAndAfterARestart() throws Exception {
        setToken("dev", signed(claims(600, RIGHTS)));
        statusWith(token("dev")).ok();
        assertThat(data()).doesNotExist();
        client("dev").subscribe("#", "", durable("d"), got::add).unsubscribe();
        statusWith(signed(claims(600, "`sluice`:{`publish`:`p`}"))).ok();

        startAgain(withKeys());
        publish(client("root"), "b", 0, 1);
        publish(client("root"), "a/x", 1, 2);
        client("dev").subscribe("#", "", durable("d"), got::add);
        assertThat(takeNumbers(1)).containsExactly(1);
    }
}
