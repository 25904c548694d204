package io.sluice.broker.internal.simulation;

import io.sluice.broker.internal.delivery.Outbox;
import java.util.ArrayList;
import java.util.List;

/** Plays its roles over one connection after another. */
final class Client implements SimulatedConnection.Owner {
    enum Ending {
        /** The client says goodbye, or the broker stops. */
        CLEAN,
        LOST,
        BROKER_DIED
    }

    private final World world;
    private final String name;
    private final List<Role> roles;
    private final boolean shedsEvents;
    private SimulatedConnection connection;
    private int connections;

    Client(World world, String name, boolean shedsEvents, List<Role> roles) {
        this.world = world;
        this.name = name;
        this.shedsEvents = shedsEvents;
        this.roles = roles;
    }

    /** The clients of a seed. Some publish and subscribe on one connection. */
    static List<Client> pickAll(World world) {
        Dice dice = world.dice();
        List<Client> clients = new ArrayList<>();
        for (int i = dice.between(1, 3); i > 0; i--) {
            Role publisher = dice.oneIn(2) ? new ProducerRole(world, i) : new PublisherRole(world);
            List<Role> roles = dice.oneIn(4) ? List.of(publisher, new SubscriberRole(world, true)) : List.of(publisher);
            clients.add(new Client(world, "publisher-" + i, false, roles));
        }
        for (int i = dice.between(0, 4); i > 0; i--) {
            Role consumer = new ConsumerRole(world);
            // A step must not be taken for a duplicate of what its connection's producer has sent.
            Role publisher = dice.oneIn(2) ? new ProducerRole(world, 10 + i) : new PublisherRole(world);
            List<Role> roles = dice.oneIn(4) ? List.of(consumer, publisher) : List.of(consumer);
            clients.add(new Client(world, "consumer-" + i, false, roles));
        }
        for (int i = dice.between(0, 2); i > 0; i--) {
            boolean sheds = dice.oneIn(5);
            List<Role> roles = List.of(new SubscriberRole(world, !sheds), new SubscriberRole(world, false));
            clients.add(new Client(world, "subscriber-" + i, sheds, roles.subList(0, dice.between(1, 2))));
        }
        if (world.scenario().isWide || dice.oneIn(2)) {
            clients.add(new Client(world, "operator", false, List.of(new OperatorRole(world))));
        }
        if (!world.scenario().setNames.isEmpty()) {
            clients.add(new Client(world, "set-editor", false, List.of(new SetEditorRole(world))));
        }
        if (!world.scenario().managedNames.isEmpty()) {
            clients.add(new Client(world, "queue-manager", false, List.of(new QueueManagerRole(world))));
        }
        return clients;
    }

    /** Connects, unless it is connected. */
    SimulatedConnection connect(SimulatedBroker broker) {
        if (connection == null) {
            connection = new SimulatedConnection(world, broker, name + "." + ++connections, shedsEvents, this);
            world.trace().log("%s connects", connection);
            roles.forEach(role -> role.onConnected(connection));
            connection.flush();
        }
        return connection;
    }

    void act(SimulatedBroker broker) {
        Dice dice = world.dice();
        if (connection == null) {
            connect(broker);
        } else if (dice.oneIn(80)) {
            disconnect(Ending.CLEAN);
        } else {
            if (dice.oneIn(15)) {
                connection.resume();
            }
            // Several frames often come in one read.
            for (int i = dice.oneOf(1, 1, 1, 3); i > 0; i--) {
                dice.pick(roles).act(connection);
            }
            connection.flush();
        }
    }

    void stall() {
        if (connection != null) {
            world.trace().log("%s stalls", connection);
            connection.stall();
        }
    }

    void resume() {
        if (connection != null) {
            connection.resume();
        }
    }

    void disconnect(Ending ending) {
        if (connection != null) {
            world.trace().log("%s ends: %s", connection, ending);
            if (ending != Ending.BROKER_DIED) {
                connection.close(ending == Ending.LOST);
            }
            roles.forEach(role -> role.onDisconnected(connection, ending));
            connection = null;
        }
    }

    void askForMoreTime() {
        if (connection != null) {
            roles.forEach(Role::askForMoreTime);
            connection.flush();
        }
    }

    void checkAtRest() {
        if (connection != null) {
            connection.checkAtRest();
            roles.forEach(Role::checkAtRest);
        }
    }

    @Override
    public void onGap(Outbox.HistoryGap gap) {
        roles.forEach(role -> role.onGap(gap));
    }

    @Override
    public void onDrained() {
        roles.forEach(Role::onDrained);
    }

    @Override
    public void onTooSlow() {
        disconnect(Ending.LOST);
    }
}
