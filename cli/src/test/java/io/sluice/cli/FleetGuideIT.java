package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Follows "A fleet of devices", and what it leaves out of the same commands. */
@Tag("slow")
class FleetGuideIT {
    @TempDir
    Path folder;

    @Test
    @Timeout(300)
    void goesFromCredentialsToAnAlertOnASilentDevice() throws Exception {
        assertThat(new Guide("docs/fleet.md").follow(folder))
                .contains("{\"do\":\"stop\"}\n{\"do\":\"update\"}\n{\"do\":\"start\"}\n");
    }

    @Test
    void aHangupReloadsAndABadNameChangesNothing() throws Exception {
        Files.writeString(folder.resolve("names"), "\uFEFFann\r\n\r\n# spare\r\n bob \r\nann\r\n");
        Sluice.Result made =
                Sluice.run(folder, "sluice passwd users --names names --token --subscribe 'd/{user}' --max-stored 1k");
        assertThat(made.out().lines().map(line -> line.split("\t", -1)[0])).containsExactly("ann", "bob");
        String users = Files.readString(folder.resolve("users"));
        assertThat(users).contains("subscribe=d/{user}\tmax-stored=1024");

        assertThat(Sluice.run(folder, "sluice passwd users --names names --token")
                        .err())
                .contains("Left 2 existing users unchanged");
        Sluice.Result refused = Sluice.run(
                folder, "printf 'eve\\na/b\\n' | sluice passwd users --names - --token --subscribe 'd/{user}'");
        assertThat(refused.err()).contains(":2: with {user} in a right");
        assertThat(refused.out()).isEmpty();
        assertThat(folder.resolve("users")).hasContent(users);

        try (Sluice serve = Sluice.start(folder, "sluice serve --port 0 --users users")) {
            serve.address();
            Sluice.run(folder, "kill -HUP " + serve.pid());
            assertThat(serve.awaitErr("reloaded the users: 0 added").terminate().status())
                    .isZero();
        }
    }

    @Test
    void theBenchmarkChecksEveryBacklog() throws Exception {
        Sluice.Result bench = Sluice.run(folder, "sluice bench fleet --subscriptions 10000 --rounds 1");
        assertThat(bench.status()).as(bench.err()).isZero();
        assertThat(bench.out()).containsPattern("\\| +100 +\\|");
    }
}
