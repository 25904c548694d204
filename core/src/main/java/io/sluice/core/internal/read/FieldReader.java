package io.sluice.core.internal.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.core.internal.util.Bytes;
import io.sluice.core.internal.util.Meter;
import org.jspecify.annotations.Nullable;

/** Fills columns with the fields of a schema, and decodes nothing else. One thread owns a reader. */
public final class FieldReader {
    // For each slot: the object that last held it, and the entries that this gave, in case the key comes again.
    private static final int OBJECT = 0;
    private static final int FIRST_ENTRY = 1;
    private static final int END_OF_ENTRIES = 2;
    private static final int SEEN_INTS = 3;

    /** Pairs of one of JMS's names and its header. */
    private static final byte[][][] JMS_HEADERS = TypedProperties.JMS_HEADERS.entrySet().stream()
            .map(each ->
                    new byte[][] {each.getKey().getBytes(UTF_8), each.getValue().getBytes(UTF_8)})
            .toArray(byte[][][]::new);

    private final Schema schema;
    private final boolean checksEveryBody;
    private final boolean readsOnlyScalars;
    private final JsonScanner json;
    private final FieldColumns columns;
    private final Meter meter;
    private final KeyPredictor keys = new KeyPredictor();
    private int[] seen = new int[0];
    private int objects;
    private byte[] data = new byte[0];
    private boolean row;
    private boolean readsWholeBody;

    /** With {@code checksEveryBody}, bodies that are not JSON are marked in their batch even if no filter needs them. */
    public FieldReader(Schema schema, boolean checksEveryBody) {
        this(schema, checksEveryBody, false, new Meter());
    }

    /** A reader that charges the meter for its buffers. If the meter throws, the columns are not to be used. */
    public FieldReader(Schema schema, Meter meter) {
        this(schema, false, false, meter);
    }

    private FieldReader(Schema schema, boolean checksEveryBody, boolean readsOnlyScalars, Meter meter) {
        this.json = new JsonScanner(meter);
        this.columns = new FieldColumns(meter);
        meter.onTrim(() -> data = new byte[0]);
        this.schema = schema;
        this.meter = meter;
        this.checksEveryBody = checksEveryBody;
        this.readsOnlyScalars = readsOnlyScalars;
    }

    /** A reader for which arrays and objects give no values, so that their size costs no memory. Indexes still work. */
    public static FieldReader ofScalars(Schema schema) {
        return new FieldReader(schema, false, true, new Meter());
    }

    /** The columns hold until the next call. */
    public FieldColumns read(EventBatch batch) {
        return read(batch, 0, batch.size());
    }

    /** Reads the events from {@code from} to before {@code to}. The columns number them from 0. */
    public FieldColumns read(EventBatch batch, int from, int to) {
        int needed = schema.slotLimit() * SEEN_INTS;
        // A batch cannot hold a billion objects, so the count is restarted long before it wraps.
        if (seen.length < needed || seen.length > needed * 8 || objects > 1 << 30) {
            seen = new int[needed * 2];
            objects = 0;
        }
        keys.follow(schema);
        data = batch.data();
        columns.reset(data);
        readsWholeBody = !schema.wholeBody.isUnused() || schema.strings.users > 0;
        for (int event = from; event < to; event++) {
            int body = readBody(batch, event);
            readHeaders(batch, event, body);
            if (schema.properties.hasMembers()) {
                readProperties(batch, event, body);
            }
            if (schema.topic.users > 0) {
                columns.addRange(schema.topic.slot, FieldColumns.TEXT, batch.topicAt(event), batch.topicLength(event));
            }
            if (schema.clock.users > 0) {
                columns.add(schema.clock.slot, FieldColumns.LONG, batch.timeMillis(event));
            }
            columns.endEvent();
        }
        return columns;
    }

    /** Returns the number of the body's object, under which its keys are marked as seen. */
    private int readBody(EventBatch batch, int event) {
        int body = ++objects;
        if (!schema.body.hasMembers() && !schema.properties.hasMembers() && !checksEveryBody && !readsWholeBody) {
            return body;
        }
        int firstEntry = columns.size();
        try {
            readJson(batch.bodyAt(event), batch.bodyAt(event) + batch.bodyLength(event), batch.isRow(event), body);
            return body;
        } catch (JsonScanner.Malformed e) {
            columns.truncate(firstEntry);
            return readLeniently(batch, event);
        }
    }

    private int readLeniently(EventBatch batch, int event) {
        int body = ++objects;
        LenientBody lenient = LenientBody.read(data, batch.bodyAt(event), batch.bodyLength(event), meter);
        if (lenient == null || (lenient.isText() && !readsWholeBody)) {
            batch.markMalformed(event);
        } else if (lenient.isText()) {
            if (schema.wholeBody.users > 0) {
                columns.addRange(schema.wholeBody.slot, FieldColumns.UNTYPED, lenient.at(), lenient.length());
            }
            if (schema.strings.users > 0) {
                columns.addRange(schema.strings.slot, FieldColumns.ARRAY, 0, 0);
                columns.addRange(schema.strings.slot, FieldColumns.UNTYPED, lenient.at(), lenient.length());
            }
        } else {
            batch.markRepaired(event);
            data = lenient.bytes();
            columns.enterCopy(data, lenient.at(), lenient.length());
            readJson(lenient.at(), lenient.end(), batch.isRow(event), body);
            columns.leaveCopy();
            data = batch.data();
        }
        return body;
    }

    private void readJson(int from, int end, boolean isRow, int body) {
        json.reset(data, end);
        row = isRow;
        int at = json.skipSpace(from);
        if (json.skipSpace(json.byteAt(at) == '{' ? readFields(at, body) : json.skipValue(at, 1)) != end) {
            throw JsonScanner.MALFORMED;
        }
        if (readsWholeBody) {
            readWholeBody(at, end);
        }
    }

    private int readFields(int brace, int body) {
        if (!schema.properties.hasMembers()) {
            return readMembers(schema.body, brace, 1, body);
        }
        if (schema.body.hasMembers()) {
            readMembers(schema.body, brace, 1, body);
        }
        return readMembers(schema.properties, brace, 1, body);
    }

    /** Each takes the place of the body's field with its name, as a repeated key would. */
    private void readProperties(EventBatch batch, int event, int body) {
        int length = TypedProperties.length(batch, event);
        if (length > 0) {
            int end = TypedProperties.end(batch, event);
            json.reset(data, end);
            row = false;
            try {
                readMembers(schema.properties, end - length, 1, body);
            } catch (JsonScanner.Malformed e) {
                // Only a faulty bridge could have brought it. What has been read of it stays.
            }
            return;
        }
        for (int header = batch.firstHeader(event); header < batch.endOfHeaders(event); header++) {
            readAsProperty(
                    schema.properties.member(data, batch.nameAt(header), batch.nameLength(header)),
                    batch,
                    header,
                    body);
            for (byte[][] names : JMS_HEADERS) {
                if (Bytes.equal(names[1], data, batch.nameAt(header), batch.nameLength(header))) {
                    readAsProperty(schema.properties.member(names[0], 0, names[0].length), batch, header, body);
                }
            }
        }
    }

    private void readAsProperty(@Nullable Field field, EventBatch batch, int header, int body) {
        if (field == null) {
            return;
        }
        int mark = field.slot * SEEN_INTS;
        if (seen[mark + OBJECT] == body) {
            columns.replace(seen[mark + FIRST_ENTRY], seen[mark + END_OF_ENTRIES]);
        }
        seen[mark + OBJECT] = body;
        seen[mark + FIRST_ENTRY] = columns.size();
        if (field.users > 0) {
            columns.addRange(field.slot, FieldColumns.UNTYPED, batch.valueAt(header), batch.valueLength(header));
        }
        seen[mark + END_OF_ENTRIES] = columns.size();
    }

    /** A second pass, over JSON that is known to be valid. As a whole, a row is an object of strings like any other. */
    private void readWholeBody(int at, int end) {
        row = false;
        if (json.byteAt(at) == '{' && !schema.wholeBody.hasMembers()) {
            addObject(schema.wholeBody, at, end);
        } else if (!schema.wholeBody.isUnused()) {
            readValue(schema.wholeBody, at, 1, false);
        }
        if (schema.strings.users > 0) {
            columns.addRange(schema.strings.slot, FieldColumns.ARRAY, at, 0);
            for (int quote = json.nextStringValue(at); quote >= 0; ) {
                quote = json.nextStringValue(readString(schema.strings, quote, 1));
            }
        }
    }

    /** Goes backwards, because the last of a repeated header counts. */
    private void readHeaders(EventBatch batch, int event, int body) {
        for (int header = batch.endOfHeaders(event) - 1; header >= batch.firstHeader(event); header--) {
            readHeader(schema.headers, batch, header, body);
            readHeader(schema.body, batch, header, body);
        }
    }

    private void readHeader(Field root, EventBatch batch, int header, int body) {
        Field field = root.member(data, batch.nameAt(header), batch.nameLength(header));
        if (field != null && field.users > 0 && seen[field.slot * SEEN_INTS + OBJECT] != body) {
            seen[field.slot * SEEN_INTS + OBJECT] = body;
            columns.addRange(field.slot, FieldColumns.UNTYPED, batch.valueAt(header), batch.valueLength(header));
        }
    }

    private int readMembers(Field field, int brace, int depth, int object) {
        int at = json.enter(brace, depth);
        for (int position = 0; ; position++) {
            KeyPredictor.Key key = keys.find(field, position, data, at, json.end());
            Field member;
            if (key != null) {
                member = key.member;
                at = json.skipSpace(at + key.length);
            } else {
                int from = at;
                at = json.skipSpace(at);
                if (json.byteAt(at) == '}') {
                    return at + 1;
                }
                int quote = position == 0 ? at : json.skipSign(at, ',');
                int afterName = json.skipName(quote);
                member = json.escaped
                        ? field.member(json.text, 0, json.textLength)
                        : field.member(data, quote + 1, afterName - quote - 2);
                at = json.skipSign(afterName, ':');
                keys.learn(field, position, data, from, at, member);
            }
            at = member == null ? json.skipValue(at, depth + 1) : readMember(member, at, depth + 1, object);
        }
    }

    private int readMember(Field member, int at, int depth, int object) {
        int mark = member.slot * SEEN_INTS;
        if (seen[mark + OBJECT] == object) {
            columns.replace(seen[mark + FIRST_ENTRY], seen[mark + END_OF_ENTRIES]);
        }
        if (isCell(depth) && json.byteAt(at) == '"' && json.byteAt(at + 1) == '"') {
            seen[mark + OBJECT] = 0;
            return at + 2;
        }
        seen[mark + OBJECT] = object;
        seen[mark + FIRST_ENTRY] = columns.size();
        int after = readValue(member, at, depth, false);
        if (member.bodyOnly != null) {
            readValue(member.bodyOnly, at, depth, false);
        }
        seen[mark + END_OF_ENTRIES] = columns.size();
        return after;
    }

    /** {@code inArray} says that the value is an element of the field's own array. */
    private int readValue(Field field, int at, int depth, boolean inArray) {
        byte first = json.byteAt(at);
        if (first == '[') {
            return readsOnlyScalars ? readIndexed(field, at, depth) : readArray(field, at, depth, inArray);
        }
        if (first == '{') {
            return readObject(field, at, depth);
        }
        if (field.users == 0) {
            return json.skipValue(at, depth);
        }
        if (first == '"') {
            return readString(field, at, depth);
        }
        if (first <= '9') {
            int after = json.readNumber(at);
            columns.add(
                    field.slot, json.number.isLong() ? FieldColumns.LONG : FieldColumns.DOUBLE, json.number.payload());
            return after;
        }
        columns.add(field.slot, first == 'n' ? FieldColumns.NULL : FieldColumns.BOOLEAN, first == 't' ? 1 : 0);
        return json.skipValue(at, depth);
    }

    private int readString(Field field, int quote, int depth) {
        int after = json.skipString(quote);
        byte kind = isCell(depth) ? FieldColumns.UNTYPED : FieldColumns.TEXT;
        if (json.escaped) {
            json.unescape(quote + 1, after - 1);
            columns.addCopy(field.slot, kind, json.text, json.textLength);
        } else {
            columns.addRange(field.slot, kind, quote + 1, after - quote - 2);
        }
        return after;
    }

    private int readObject(Field field, int brace, int depth) {
        int after = field.hasMembers() ? readMembers(field, brace, depth, ++objects) : json.skipValue(brace, depth);
        addObject(field, brace, after);
        return after;
    }

    private void addObject(Field field, int brace, int after) {
        if (field.users > 0 && !readsOnlyScalars) {
            columns.addRange(field.slot, FieldColumns.OBJECT, brace, after - brace);
        }
    }

    private int readArray(Field field, int bracket, int depth, boolean nested) {
        // Also for a field that no filter names: it tells the fields below that their path met an array.
        int entry = columns.size();
        columns.add(field.slot, FieldColumns.ARRAY, 0);
        int at = json.enter(bracket, depth);
        for (int index = 0; json.byteAt(at) != ']'; index++) {
            int element = index == 0 ? at : json.skipSign(at, ',');
            at = json.skipSpace(readValue(field, element, depth + 1, true));
            Field picked = nested ? null : field.element(index);
            if (picked != null) {
                readValue(picked, element, depth + 1, false);
            }
            if (!nested && field.each != null) {
                readValue(field.each, element, depth + 1, false);
            }
        }
        columns.setRange(entry, bracket, at + 1 - bracket);
        return at + 1;
    }

    /** Reads only the elements that a path picks by their index. */
    private int readIndexed(Field field, int bracket, int depth) {
        int at = json.enter(bracket, depth);
        for (int index = 0; json.byteAt(at) != ']'; index++) {
            int element = index == 0 ? at : json.skipSign(at, ',');
            Field picked = field.element(index);
            at = json.skipSpace(
                    picked == null ? json.skipValue(element, depth + 1) : readValue(picked, element, depth + 1, false));
        }
        return at + 1;
    }

    private boolean isCell(int depth) {
        return row && depth == 2;
    }
}
