package io.sluice.stream;

class ThreadFarmTest extends FarmContract {
    @Override
    protected Farm<String, String> place(Factory farm) {
        return farm.get();
    }
}
