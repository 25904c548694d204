package io.sluice.rules;

import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;

/** A store in memory, which counts what is read from it. */
final class MapStore implements StateStore {
    final TreeMap<byte[], byte[]> entries = new TreeMap<>(Arrays::compareUnsigned);
    int reads;

    @Override
    public byte[] get(byte[] key) {
        reads++;
        return entries.get(key);
    }

    @Override
    public void scan(byte[] from, byte[] end, Visitor visitor) {
        for (Map.Entry<byte[], byte[]> entry : entries.subMap(from, end).entrySet()) {
            reads++;
            if (!visitor.visit(entry.getKey(), entry.getValue())) {
                return;
            }
        }
    }

    @Override
    public void put(byte[] key, byte[] value) {
        entries.put(key, value);
    }

    @Override
    public void delete(byte[] key) {
        entries.remove(key);
    }
}
