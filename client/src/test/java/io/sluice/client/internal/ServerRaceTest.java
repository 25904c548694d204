package io.sluice.client.internal;

import static io.sluice.client.internal.ServerRace.STAGGER_NANOS;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import org.junit.jupiter.api.Test;

class ServerRaceTest {
    private static final Address A = Address.parse("a:1");
    private static final Address B = Address.parse("b:2");
    private static final Address C = Address.parse("c:3");
    private final SluiceException refused = new SluiceException(Code.DISCONNECTED, true, "refused");
    private final SluiceException silent = new SluiceException(Code.TIMEOUT, true, "silent");

    private final ServerRace race = new ServerRace(Servers.parse("a:1,b:2,c:3"), 0);

    @Test
    void aSilentServerDelaysTheNextByOneStagger() {
        assertThat(race.takeDue(0)).containsExactly(A);
        assertThat(race.nanosUntilDue(1)).isEqualTo(STAGGER_NANOS - 1);
        assertThat(race.takeDue(STAGGER_NANOS - 1)).isEmpty();
        assertThat(race.takeDue(STAGGER_NANOS)).containsExactly(B);
        assertThat(race.takeDue(2 * STAGGER_NANOS)).containsExactly(C);
        assertThat(race.nanosUntilDue(2 * STAGGER_NANOS)).isEqualTo(Long.MAX_VALUE);
    }

    @Test
    void aDeadServerDelaysNothingAndTheLossNamesEachCause() {
        assertThat(race.takeDue(0)).containsExactly(A);
        assertThat(race.onFailure(A, new SluiceException(Code.PROTOCOL_ERROR, false, "no broker"), 1))
                .isNull();
        assertThat(race.takeDue(1)).containsExactly(B);
        assertThat(race.onFailure(B, refused, 2)).isNull();
        assertThat(race.takeDue(2)).containsExactly(C);
        SluiceException loss = requireNonNull(race.onFailure(C, silent, 3));
        assertThat(loss).hasMessage("a:1 (no broker), b:2 (refused), c:3 (silent)");
        assertThat(loss.code()).isEqualTo(Code.DISCONNECTED);
        assertThat(loss.isRetryable()).isTrue();
    }

    @Test
    void aServerThatFailedIsTriedAgainWhileASilentOneIsAwaited() {
        long start = 2 * STAGGER_NANOS;
        assertThat(race.takeDue(start)).containsExactly(A, B, C);
        assertThat(race.onFailure(B, refused, start)).isNull();
        assertThat(race.takeDue(start)).isEmpty();
        assertThat(race.takeDue(start + STAGGER_NANOS)).containsExactly(B);
        assertThat(race.causes(silent)).hasMessage("a:1 (silent), b:2 (refused), c:3 (silent)");
    }

    @Test
    void aRelayIsKeptOnlyAfterTheOthersHadAHeadStart() {
        assertThat(race.takeDue(0)).containsExactly(A);
        assertThat(race.settlesForRelay(A, 1)).isFalse();
        assertThat(race.takeDue(1)).containsExactly(B, C);
        assertThat(race.settlesForRelay(B, 2)).isFalse();
        assertThat(race.takeDue(2)).isEmpty();
        assertThat(race.onFailure(C, refused, 3)).isNull();
        assertThat(race.takeDue(1 + STAGGER_NANOS)).containsExactly(A);
        assertThat(race.settlesForRelay(A, 2 + STAGGER_NANOS)).isTrue();
    }

    @Test
    void aRefusedLoginEndsTheRace() {
        SluiceException wrong = new SluiceException(Code.UNAUTHENTICATED, false, "wrong password");
        assertThat(race.takeDue(0)).containsExactly(A);
        assertThat(race.onFailure(A, wrong, 1)).isSameAs(wrong);
    }

    @Test
    void oneServerMayRelayAndKeepsItsOwnFailure() {
        ServerRace alone = new ServerRace(Servers.parse("a:1"), 0);
        assertThat(alone.takeDue(0)).containsExactly(A);
        assertThat(alone.settlesForRelay(A, 1)).isTrue();
        assertThat(alone.onFailure(A, refused, 1)).isSameAs(refused);
    }
}
