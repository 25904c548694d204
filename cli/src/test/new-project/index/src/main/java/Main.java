import io.sluice.matcher.FilterIndex;

class Main {
    public static void main(String[] arguments) {
        FilterIndex<String> index = new FilterIndex<>();
        index.add("cheap", "price < 10");
        index.add("dear", "price > 100");
        System.out.println(index.match("{\"price\":9.5}"));
    }
}
