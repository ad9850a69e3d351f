package demo;

public final class Counter {
  public interface Listener {
    void changed(long total);
  }

  private long total;

  public native void add(int amount, Listener listener);

  public static native String version();
}
