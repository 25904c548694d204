package io.sluice.mpi;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Skips a test class unless bin/setup-mpi has run. */
public final class OpenMpiIsSetUp implements BeforeAllCallback {
    @Override
    public void beforeAll(ExtensionContext context) {
        assumeTrue(getClass().getResource("/mpi/MPI.class") != null, "bin/setup-mpi has not run");
    }
}
