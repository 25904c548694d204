package io.sluice.matcher.internal.clustering;

import java.lang.System.Logger.Level;

/** Tests the columns of one block against an event. This is all the vector code there is, and it has a scalar twin. */
public interface Kernel {
    /** A load may reach this many ints past a block's end, so an arena ends with as many. */
    int OVERREAD = 16;

    /**
     * Returns, as bits, which of up to 32 rows pass every column. The columns start at {@code at}, each {@code rows}
     * long, and there is one key for each:
     *
     * <ul>
     *   <li>for each range, a column of lows that must not be above its key, and one of highs that must not be below;
     *   <li>then {@code anyOf} columns that must share a bit with their key;
     *   <li>then {@code noneOf} columns that must share none.
     * </ul>
     */
    int scan(int[] arena, int at, int rows, int ranges, int anyOf, int noneOf, int[] keys);

    boolean isVectorized();

    static Kernel scalar() {
        return new ScalarKernel();
    }

    /** The vector kernel if this JVM has the incubator module and can compile it well; else the scalar one. */
    static Kernel best() {
        try {
            // By name, since loading the class fails without the module.
            return Class.forName(Kernel.class.getPackageName() + ".VectorKernel")
                    .asSubclass(Kernel.class)
                    .getDeclaredConstructor()
                    .newInstance();
        } catch (ReflectiveOperationException | LinkageError e) {
            System.getLogger(Kernel.class.getName())
                    .log(
                            Level.DEBUG,
                            "Matching with scalar code; vector code needs --add-modules jdk.incubator.vector and the C2 compiler",
                            e);
            return scalar();
        }
    }
}
