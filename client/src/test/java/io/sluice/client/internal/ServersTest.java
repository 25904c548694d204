package io.sluice.client.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ServersTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "a | a:7373",
                "a:1,b,c:3 | a:1,b:7373,c:3",
                "' a:1, b:2 ' | a:1,b:2",
                "[::1]:1,[::2] | [::1]:1,[::2]:7373",
                "a,b,a:7373 | a:7373,b:7373"
            })
    void aListIsTidied(String text, String tidy) {
        assertThat(Servers.parse(text)).hasToString(tidy);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "a:1, | has an empty item",
                "a:1, ,b:2 | has an empty item",
                "a:1,b:0 | b:0' is not a server's address",
                "a:1 b:2 | is not a server's address",
                "a:1,http://b:2 | with no scheme",
                "a:1,::1:7373 | IPv6 address in brackets"
            })
    void aBadListNamesItsFault(String text, String fault) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Servers.parse(text))
                .withMessageContaining(fault);
    }

    @Test
    void theOrderTurnsAroundAServer() {
        Servers servers = Servers.parse("a:1,b:2,c:3");
        assertThat(servers.from(Address.parse("b:2"))).hasToString("b:2,c:3,a:1");
        assertThat(servers.after(Address.parse("b:2"))).hasToString("c:3,a:1,b:2");
        assertThat(servers.after(Address.parse("c:3"))).isEqualTo(servers);
    }
}
