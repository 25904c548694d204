import io.sluice.broker.Broker;
import io.sluice.client.SluiceClient;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

class Main {
    public static void main(String[] arguments) throws Exception {
        try (Broker broker = Broker.builder().port(0).start();
                SluiceClient client = SluiceClient.connect(broker.address())) {
            var first = new CompletableFuture<String>();
            client.subscribe("#", "price < 10", message -> first.complete(message.text()));
            client.publish("trades", "{\"price\":12}");
            client.publish("trades", "{\"price\":9.5}");
            System.out.println(first.get(1, TimeUnit.MINUTES));
        }
    }
}
