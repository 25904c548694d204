package io.sluice.bench.internal;

import com.sun.management.GarbageCollectionNotificationInfo;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import javax.management.ListenerNotFoundException;
import javax.management.Notification;
import javax.management.NotificationEmitter;
import javax.management.NotificationListener;
import javax.management.openmbean.CompositeData;
import org.jspecify.annotations.Nullable;

/** Watches the garbage collector while it is open. */
final class GcPauses implements NotificationListener, AutoCloseable {
    /** A concurrent collector reports its cycles too, and those stop nobody. */
    private final List<NotificationEmitter> collectors = ManagementFactory.getGarbageCollectorMXBeans().stream()
            .filter(collector -> !collector.getName().contains("Cycles"))
            .map(NotificationEmitter.class::cast)
            .toList();

    private final AtomicLong longestMillis = new AtomicLong();

    GcPauses() {
        collectors.forEach(collector -> collector.addNotificationListener(this, null, null));
    }

    long longestMillis() {
        return longestMillis.get();
    }

    @Override
    public void handleNotification(Notification notification, @Nullable Object handback) {
        longestMillis.accumulateAndGet(
                GarbageCollectionNotificationInfo.from((CompositeData) notification.getUserData())
                        .getGcInfo()
                        .getDuration(),
                Math::max);
    }

    @Override
    public void close() {
        for (NotificationEmitter collector : collectors) {
            try {
                collector.removeNotificationListener(this);
            } catch (ListenerNotFoundException e) {
                throw new IllegalStateException(e);
            }
        }
    }
}
